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

absl::Status EndsEarly() { return absl::InvalidArgumentError("the file ends before the first row wanted"); }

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

// The next `rows` rows of another reader, which has that many if it knows its size.
class NextRowsReader final : public VectorReader {
 public:
  NextRowsReader(std::unique_ptr<VectorReader> file, size_t rows)
      : file_(std::move(file)), info_(file_->info()), unread_(rows) {
    if (info_.rows) info_.rows = rows;
  }

  const VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<VectorBatch> Read(size_t max_rows) override {
    ASSIGN_OR_RETURN(VectorBatch batch, file_->Read(std::min(max_rows, unread_)));
    // A pipe shows only now that it is too short.
    if (max_rows > 0 && batch.rows() == 0 && !delivered_) return EndsEarly();
    delivered_ = delivered_ || batch.rows() > 0;
    unread_ -= batch.rows();
    return batch;
  }

 private:
  const std::unique_ptr<VectorReader> file_;
  VectorFileInfo info_;
  size_t unread_;
  bool delivered_ = false;
};

absl::Status Skip(VectorReader& reader, size_t rows) {
  while (rows > 0) {
    const size_t step = std::min(rows, BatchRows(reader.info()));
    ASSIGN_OR_RETURN(const VectorBatch skipped, reader.Read(step));
    if (skipped.rows() < step) return EndsEarly();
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

void NoteReading(const std::string& path, const VectorFileInfo& info) {
  const std::string rows = info.rows ? Counted(*info.rows, "vector", "vectors") : "vectors";
  const std::string kind = info.dimension == 0 ? "ratings" : fmt::format("dimension {}", info.dimension);
  NoteContent(path, fmt::format("{} of {} ({})", rows, kind, info.format), info.notes);
}

void NoteContent(const std::string& path, std::string_view content, const std::vector<std::string>& notes) {
  Note(fmt::format("{}: {}.", path == "-" ? "standard input" : path, content));
  for (const std::string& note : notes) Note("  " + note);
}

absl::StatusOr<std::unique_ptr<VectorReader>> OpenQueries(const QuerySource& source) {
  if (!source.vector.empty()) return std::make_unique<OneVectorReader>(source.vector);
  if (source.file.empty())
    return absl::InvalidArgumentError(
        "give a FILE of queries, one query with --vector or --ratings, or a point with --id");
  ASSIGN_OR_RETURN(std::unique_ptr<VectorReader> file, files::OpenVectorFile(source.file, source.reading));
  // The other formats leave nothing to interpret.
  if (file->info().is_table) NoteReading(source.file, file->info());
  const size_t rows = file->info().rows.value_or(source.rows.end);
  if (source.rows.first >= rows) {
    return absl::InvalidArgumentError(
        fmt::format("--rows starts at {}, but the last row of {} is {}", source.rows.first, source.file, rows - 1));
  }
  RETURN_IF_ERROR(Skip(*file, source.rows.first));
  return std::make_unique<NextRowsReader>(std::move(file), std::min(source.rows.end, rows) - source.rows.first);
}

absl::StatusOr<VectorBatch> ReadEvenSample(VectorReader& reader, size_t count, std::string_view plural) {
  if (!reader.info().rows) {
    Note(fmt::format("Using at most the first {} {}, since a pipe does not tell how many it has.", count, plural));
    return reader.Read(count);
  }
  const size_t rows = *reader.info().rows;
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
