#include "client/files/hdf5_reader.h"

#include <hdf5.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "client/files/array_reader.h"
#include "core/runtime/status_macros.h"
#include "fmt/ranges.h"

namespace robustnn::files {
namespace {

// Owns any kind of HDF5 identifier. A failed call gives a negative one, which later calls refuse.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

std::vector<std::string> TopNames(const Handle& file) {
  std::vector<std::string> names;
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* out) {
    static_cast<std::vector<std::string>*>(out)->emplace_back(name);
    return 0;
  };
  H5Literate(*file, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names);
  return names;
}

// The library converts what is stored to this, which is one that holds it.
std::pair<hid_t, const NumberType*> MemoryTypeFor(const Handle& type) {
  const size_t bytes = H5Tget_size(*type);
  if (bytes == 1 && H5Tget_sign(*type) == H5T_SGN_NONE) return {H5T_NATIVE_UINT8, FindNumberType("u1")};
  if (bytes <= sizeof(float)) return {H5T_NATIVE_FLOAT, FindNumberType("f4")};
  return {H5T_NATIVE_DOUBLE, FindNumberType("f8")};
}

class Hdf5Reader final : public VectorReader {
 public:
  Hdf5Reader(InputFile file, Handle dataset, hid_t memory_type, ArrayLayout layout, VectorFileInfo info)
      : file_(std::move(file)),
        dataset_(std::move(dataset)),
        memory_type_(memory_type),
        layout_(std::move(layout)),
        info_(std::move(info)) {}

  const VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<VectorBatch> Read(size_t max_rows) override {
    std::vector<hsize_t> start(layout_.shape.size());
    std::vector<hsize_t> count(layout_.shape.begin(), layout_.shape.end());
    start[0] = next_row_;
    count[0] = std::min(max_rows, *info_.rows - next_row_);
    std::vector<uint8_t> stored(count[0] * info_.dimension * layout_.type->bytes);
    const Handle selection(H5Dget_space(*dataset_));
    const Handle memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    if (!stored.empty() &&
        (H5Sselect_hyperslab(*selection, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr) < 0 ||
         H5Dread(*dataset_, memory_type_, *memory, *selection, H5P_DEFAULT, stored.data()) < 0)) {
      return file_.Error(fmt::format(
          "the rows from {} on are damaged, or compressed other than by gzip or szip (such as lzf)", next_row_));
    }
    next_row_ += count[0];
    return DecodeRows(file_, layout_, info_, start[0], std::move(stored));
  }

 private:
  InputFile file_;
  // It keeps its file open.
  const Handle dataset_;
  const hid_t memory_type_;
  const ArrayLayout layout_;
  const VectorFileInfo info_;
  size_t next_row_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<VectorReader>> OpenHdf5Reader(InputFile file, const std::string& path,
                                                             std::string dataset, bool queries) {
  if (file.IsPipe()) return file.Error("HDF5 cannot be read from a pipe; save it to a file first");
  // The library would print a stack of its own functions.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Handle opened(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (*opened < 0) return file.Error("this HDF5 file is truncated, damaged, still being written, or gzipped");
  const std::vector<std::string> names = TopNames(opened);
  if (dataset.empty() && names.size() == 1) dataset = names[0];
  if (dataset.empty()) dataset = queries ? "test" : "train";

  Handle data(H5Dopen2(*opened, dataset.c_str(), H5P_DEFAULT));
  if (*data < 0)
    return file.Error(fmt::format("it has no dataset {:?}; choose among {} with --dataset", dataset, names));
  const Handle type(H5Dget_type(*data));
  const Handle space(H5Dget_space(*data));
  std::vector<hsize_t> shape(std::max(0, H5Sget_simple_extent_ndims(*space)));
  H5Sget_simple_extent_dims(*space, shape.data(), nullptr);
  if (shape.size() < 2 || (H5Tget_class(*type) != H5T_INTEGER && H5Tget_class(*type) != H5T_FLOAT)) {
    return file.Error(fmt::format("the dataset {:?} is not an array of numbers with a row for each vector", dataset));
  }
  const auto [memory_type, number_type] = MemoryTypeFor(type);
  ArrayLayout layout{.format = "HDF5", .type = number_type, .shape = {shape.begin(), shape.end()}};
  ASSIGN_OR_RETURN(VectorFileInfo info, DescribeArray(file, layout));
  info.format = fmt::format("HDF5, dataset {:?}", dataset);
  return std::make_unique<Hdf5Reader>(std::move(file), std::move(data), memory_type, std::move(layout),
                                      std::move(info));
}

}  // namespace robustnn::files
