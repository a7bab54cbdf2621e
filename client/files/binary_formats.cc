#include "client/files/binary_formats.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "client/files/array_reader.h"
#include "client/files/hdf5_reader.h"
#include "client/files/idx_header.h"
#include "client/files/npy_header.h"
#include "client/files/vecs_reader.h"
#include "core/runtime/status_macros.h"

namespace robustnn::files {
namespace {

// In "vecs" files each row starts with its dimension. In "bin" files the whole starts with the rows and the dimension.
struct Unmarked {
  std::string_view extension;
  std::string_view number_type;
};

constexpr std::array<Unmarked, 7> kUnmarked = {{{".fvecs", "f4"},
                                                {".bvecs", "u1"},
                                                {".ivecs", "i4"},
                                                {".fbin", "f4"},
                                                {".u8bin", "u1"},
                                                {".i8bin", "i1"},
                                                {".ibin", "i4"}}};

std::string ExtensionOf(const std::string& path, const BinaryOptions& options) {
  const std::string name = absl::AsciiStrToLower(options.extension.empty() ? path : "file." + options.extension);
  return std::filesystem::path(std::string(absl::StripSuffix(name, ".gz"))).extension();
}

}  // namespace

absl::StatusOr<std::unique_ptr<VectorReader>> OpenBinary(InputFile& file, std::string_view magic,
                                                         const std::string& path, const BinaryOptions& options) {
  if (IsHdf5(magic)) return OpenHdf5Reader(std::move(file), path, options.dataset, options.queries);
  if (!options.dataset.empty()) return file.Error("--dataset is for HDF5 files, and this is not one");
  // Before IDX, whose mark is two zero bytes, as a count of 65,536 rows starts.
  const auto* unmarked = std::ranges::find(kUnmarked, ExtensionOf(path, options), &Unmarked::extension);
  if (unmarked != kUnmarked.end() && !IsNpy(magic)) {
    ArrayLayout layout{.format = unmarked->extension, .type = FindNumberType(unmarked->number_type)};
    if (unmarked->extension.ends_with("vecs")) return OpenVecsReader(std::move(file), std::move(layout));
    std::array<uint32_t, 2> shape{};
    RETURN_IF_ERROR(file.Read({reinterpret_cast<uint8_t*>(shape.data()), sizeof shape}));
    layout.shape = {shape[0], shape[1]};
    return OpenArrayReader(std::move(file), std::move(layout));
  }
  if (!IsNpy(magic) && !IsIdx(magic)) return nullptr;
  ASSIGN_OR_RETURN(ArrayLayout layout, IsNpy(magic) ? ReadNpyHeader(file) : ReadIdxHeader(file));
  return OpenArrayReader(std::move(file), std::move(layout));
}

}  // namespace robustnn::files
