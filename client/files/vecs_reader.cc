#include "client/files/vecs_reader.h"

#include <cstring>
#include <utility>
#include <vector>

#include "client/files/array_reader.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::files {
namespace {

// Nothing at the end of the file.
absl::StatusOr<std::optional<uint32_t>> PeekDimension(InputFile& file) {
  uint32_t dimension = 0;
  ASSIGN_OR_RETURN(const std::string bytes, file.Peek(sizeof dimension));
  if (bytes.empty()) return std::nullopt;
  std::memcpy(&dimension, bytes.data(), bytes.size());
  return dimension;
}

class VecsReader final : public VectorReader {
 public:
  VecsReader(InputFile file, ArrayLayout layout, VectorFileInfo info)
      : file_(std::move(file)),
        layout_(std::move(layout)),
        info_(std::move(info)),
        row_(sizeof(uint32_t) + (info_.dimension * layout_.type->bytes)) {}

  const VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<VectorBatch> Read(size_t max_rows) override {
    const size_t first_row = next_row_;
    std::vector<uint8_t> stored;
    for (; next_row_ - first_row < max_rows; ++next_row_) {
      ASSIGN_OR_RETURN(const size_t found, file_.ReadUpTo(row_));
      if (found == 0) break;
      if (found < row_.size()) return file_.Error(fmt::format("truncated: it ends inside row {}", next_row_));
      uint32_t dimension = 0;
      std::memcpy(&dimension, row_.data(), sizeof dimension);
      if (dimension != info_.dimension) {
        return file_.Error(fmt::format("row {} has dimension {}, but row 0 has {}; is it really {}?", next_row_,
                                       dimension, info_.dimension, layout_.format));
      }
      stored.insert(stored.end(), row_.begin() + sizeof dimension, row_.end());
    }
    return DecodeRows(file_, layout_, info_, first_row, std::move(stored));
  }

 private:
  InputFile file_;
  const ArrayLayout layout_;
  const VectorFileInfo info_;
  std::vector<uint8_t> row_;
  size_t next_row_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<VectorReader>> OpenVecsReader(InputFile file, ArrayLayout layout) {
  ASSIGN_OR_RETURN(const std::optional<uint32_t> dimension, PeekDimension(file));
  if (!dimension) return file.Error("it is empty");
  layout.shape = {1, *dimension};
  ASSIGN_OR_RETURN(VectorFileInfo info, DescribeArray(file, layout));
  ASSIGN_OR_RETURN(const std::optional<uint64_t> size, file.MeasureSize());
  const size_t row_bytes = sizeof(uint32_t) + (info.dimension * layout.type->bytes);
  if (size && *size % row_bytes != 0) {
    return file.Error(fmt::format("truncated, or not {}: its {} bytes are no whole number of rows of dimension {}",
                                  layout.format, *size, info.dimension));
  }
  info.rows = size ? std::optional(*size / row_bytes) : std::nullopt;
  return std::make_unique<VecsReader>(std::move(file), std::move(layout), std::move(info));
}

}  // namespace robustnn::files
