#include "client/cli/queries.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "client/cli/batches.h"
#include "client/cli/progress.h"
#include "client/files/vector_file.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::cli {
namespace {

using files::VectorBatch;
using files::VectorFileInfo;
using files::VectorReader;

class OneVectorReader final : public VectorReader {
 public:
  explicit OneVectorReader(std::vector<float> values)
      : info_{.rows = 1, .dimension = values.size()}, unread_(std::move(values)) {}

  const VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<VectorBatch> Read(size_t max_rows) override {
    return VectorBatch{.dimension = info_.dimension,
                       .values = max_rows > 0 ? std::exchange(unread_, {}) : std::vector<float>()};
  }

 private:
  const VectorFileInfo info_;
  std::vector<float> unread_;
};

// The next `rows` rows of another reader.
class NextRowsReader final : public VectorReader {
 public:
  NextRowsReader(std::unique_ptr<VectorReader> file, size_t rows)
      : file_(std::move(file)), info_(file_->info()), unread_(rows) {
    info_.rows = rows;
  }

  const VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<VectorBatch> Read(size_t max_rows) override {
    const size_t rows = std::min(max_rows, unread_);
    unread_ -= rows;
    return file_->Read(rows);
  }

 private:
  const std::unique_ptr<VectorReader> file_;
  VectorFileInfo info_;
  size_t unread_;
};

absl::Status Skip(VectorReader& reader, size_t rows) {
  while (rows > 0) {
    const size_t step = std::min(rows, BatchRows(reader.info()));
    RETURN_IF_ERROR(reader.Read(step).status());
    rows -= step;
  }
  return absl::OkStatus();
}

void Append(const VectorBatch& from, VectorBatch& to) {
  std::visit(
      [&]<typename Values>(Values& values) {
        const auto& more = std::get<Values>(from.values);
        values.insert(values.end(), more.begin(), more.end());
      },
      to.values);
}

}  // namespace

absl::StatusOr<std::unique_ptr<VectorReader>> OpenQueries(const QuerySource& source) {
  if (!source.vector.empty()) return std::make_unique<OneVectorReader>(source.vector);
  if (source.file.empty()) return absl::InvalidArgumentError("give a FILE of queries, or one query with --vector");
  ASSIGN_OR_RETURN(std::unique_ptr<VectorReader> file, files::OpenVectorFile(source.file));
  const size_t rows = file->info().rows;
  if (source.rows.first >= rows) {
    return absl::InvalidArgumentError(
        fmt::format("--rows starts at {}, but the last row of {} is {}", source.rows.first, source.file, rows - 1));
  }
  RETURN_IF_ERROR(Skip(*file, source.rows.first));
  return std::make_unique<NextRowsReader>(std::move(file), std::min(source.rows.end, rows) - source.rows.first);
}

absl::StatusOr<VectorBatch> ReadEvenSample(VectorReader& reader, size_t count, std::string_view plural) {
  const size_t rows = reader.info().rows;
  if (rows <= count) return reader.Read(rows);
  Note(fmt::format("Using {} of the {} {}, evenly spaced.", count, rows, plural));
  ASSIGN_OR_RETURN(VectorBatch sample, reader.Read(1));
  for (size_t i = 1; i < count; ++i) {
    const size_t stride = (i * rows / count) - ((i - 1) * rows / count);
    RETURN_IF_ERROR(Skip(reader, stride - 1));
    ASSIGN_OR_RETURN(const VectorBatch row, reader.Read(1));
    Append(row, sample);
  }
  return sample;
}

}  // namespace robustnn::cli
