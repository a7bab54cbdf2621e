#include "client/files/array_reader.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::files {
namespace {

// These keep a damaged header from overflowing a size or, in a pipe, from asking for a huge row.
constexpr uint64_t kMaxDimension = uint64_t{1} << 22;
constexpr uint64_t kMaxRows = uint64_t{1} << 37;

class ArrayReader final : public VectorReader {
 public:
  ArrayReader(InputFile file, ArrayLayout layout, VectorFileInfo info, size_t window_bytes)
      : file_(std::move(file)),
        layout_(std::move(layout)),
        info_(std::move(info)),
        start_(file_.position()),
        row_bytes_(info_.dimension * layout_.type->bytes),
        window_capacity_(window_bytes / row_bytes_) {}

  const VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<VectorBatch> Read(size_t max_rows) override {
    const size_t first_row = next_row_;
    const size_t rows = std::min(max_rows, *info_.rows - first_row);
    std::vector<uint8_t> stored(rows * row_bytes_);
    RETURN_IF_ERROR(layout_.fortran_order ? GatherRows(rows, stored) : file_.Read(stored));
    next_row_ += rows;
    if (next_row_ == *info_.rows) RETURN_IF_ERROR(file_.ExpectEnd());
    return DecodeRows(file_, layout_, info_, first_row, std::move(stored));
  }

 private:
  // Copies the next rows of a Fortran-ordered array into `stored`, in C order.
  absl::Status GatherRows(size_t rows, std::span<uint8_t> stored) {
    if (next_row_ + rows > window_first_ + window_rows_) RETURN_IF_ERROR(LoadWindow(rows));
    const size_t bytes = layout_.type->bytes;
    for (size_t column = 0; column < info_.dimension; ++column) {
      const size_t coordinate = CoordinateOf(column);
      const size_t first = (column * window_rows_) + next_row_ - window_first_;
      for (size_t row = 0; row < rows; ++row) {
        std::memcpy(&stored[(row * row_bytes_) + (coordinate * bytes)], &window_[(first + row) * bytes], bytes);
      }
    }
    return absl::OkStatus();
  }

  absl::Status LoadWindow(size_t min_rows) {
    window_first_ = next_row_;
    window_rows_ = std::clamp(window_capacity_, min_rows, *info_.rows - next_row_);
    window_.resize(window_rows_ * row_bytes_);
    const size_t bytes = layout_.type->bytes;
    for (size_t column = 0; column < info_.dimension; ++column) {
      RETURN_IF_ERROR(file_.Seek(start_ + (((column * *info_.rows) + window_first_) * bytes)));
      RETURN_IF_ERROR(file_.Read(std::span(window_).subspan(column * window_rows_ * bytes, window_rows_ * bytes)));
    }
    return absl::OkStatus();
  }

  // Where the file's `column`, counted with the second axis fastest, goes in a row flattened in C order.
  size_t CoordinateOf(size_t column) const {
    size_t coordinate = 0;
    for (const uint64_t length : std::span(layout_.shape).subspan(1)) {
      coordinate = (coordinate * length) + (column % length);
      column /= length;
    }
    return coordinate;
  }

  InputFile file_;
  const ArrayLayout layout_;
  const VectorFileInfo info_;
  const uint64_t start_;
  const size_t row_bytes_;
  size_t next_row_ = 0;

  // For Fortran order: `window_rows_` rows from `window_first_`, column after column.
  const size_t window_capacity_;
  std::vector<uint8_t> window_;
  size_t window_first_ = 0;
  size_t window_rows_ = 0;
};

absl::Status CheckSize(const InputFile& file, uint64_t array_bytes) {
  ASSIGN_OR_RETURN(const std::optional<uint64_t> size, file.MeasureSize());
  const uint64_t expected = file.position() + array_bytes;
  if (!size || *size == expected) return absl::OkStatus();
  return file.Error(fmt::format("{}: its header describes {} bytes but it has {}",
                                *size < expected ? "truncated" : "more data follows the array", expected, *size));
}

}  // namespace

absl::StatusOr<VectorFileInfo> DescribeArray(const InputFile& file, const ArrayLayout& layout) {
  if (layout.shape.empty()) return file.Error("it holds a single number, not vectors");
  const auto refuse = [&](std::string_view cause) {
    return file.Error(fmt::format("an array of shape {} {}", fmt::join(layout.shape, " x "), cause));
  };
  if (std::ranges::count(layout.shape, 0) > 0) return refuse("holds no vectors");
  if (layout.shape[0] > kMaxRows) return refuse(fmt::format("has more than {} rows", kMaxRows));
  uint64_t dimension = 1;
  for (const uint64_t length : std::span(layout.shape).subspan(1)) {
    if (length > kMaxDimension / dimension) return refuse(fmt::format("has rows of over {} values", kMaxDimension));
    dimension *= length;
  }
  VectorFileInfo info{.rows = layout.shape[0],
                      .dimension = dimension,
                      .holds_bytes = layout.type->name == "uint8",
                      .format = fmt::format("{}, {}", layout.format, layout.type->name)};
  info.shape.assign(layout.shape.begin() + 1, layout.shape.end());
  return info;
}

absl::StatusOr<VectorBatch> DecodeRows(const InputFile& file, const ArrayLayout& layout, const VectorFileInfo& info,
                                       size_t first_row, std::vector<uint8_t> stored) {
  if (info.holds_bytes) return VectorBatch{.dimension = info.dimension, .values = std::move(stored)};
  std::vector<float> values(stored.size() / layout.type->bytes);
  const size_t converted = layout.type->to_floats(stored, layout.byte_order, values);
  if (converted < values.size()) {
    return file.Error(fmt::format("row {}, coordinate {} is beyond the range of float32 (about 3.4e38)",
                                  first_row + (converted / info.dimension), converted % info.dimension));
  }
  return VectorBatch{.dimension = info.dimension, .values = std::move(values)};
}

absl::StatusOr<std::unique_ptr<VectorReader>> OpenArrayReader(InputFile file, ArrayLayout layout, size_t window_bytes) {
  if (layout.shape.size() == 1) layout.shape.insert(layout.shape.begin(), 1);
  ASSIGN_OR_RETURN(VectorFileInfo info, DescribeArray(file, layout));
  RETURN_IF_ERROR(CheckSize(file, *info.rows * info.dimension * layout.type->bytes));
  return std::make_unique<ArrayReader>(std::move(file), std::move(layout), std::move(info), window_bytes);
}

}  // namespace robustnn::files
