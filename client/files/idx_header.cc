#include "client/files/idx_header.h"

#include <endian.h>

#include <array>
#include <bit>
#include <cstdint>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::files {
namespace {

const NumberType* FindIdxType(uint8_t code) {
  switch (code) {
    case 0x08:
      return FindNumberType("u1");
    case 0x09:
      return FindNumberType("i1");
    case 0x0B:
      return FindNumberType("i2");
    case 0x0C:
      return FindNumberType("i4");
    case 0x0D:
      return FindNumberType("f4");
    case 0x0E:
      return FindNumberType("f8");
    default:
      return nullptr;
  }
}

}  // namespace

// An IDX file starts with two zeros, its element type and its number of axes.
bool IsIdx(std::string_view first_bytes) {
  return first_bytes.size() >= 4 && first_bytes[0] == 0 && first_bytes[1] == 0 &&
         FindIdxType(first_bytes[2]) != nullptr && first_bytes[3] != 0;
}

absl::StatusOr<ArrayLayout> ReadIdxHeader(InputFile& file) {
  std::array<uint8_t, 4> word{};
  RETURN_IF_ERROR(file.Read(word));
  ArrayLayout layout = {.format = "IDX", .type = FindIdxType(word[2]), .byte_order = std::endian::big};
  if (layout.type == nullptr) return file.Error(fmt::format("unknown IDX element type {:#x}", word[2]));
  layout.shape.resize(word[3]);
  for (uint64_t& length : layout.shape) {
    RETURN_IF_ERROR(file.Read(word));
    length = be32toh(std::bit_cast<uint32_t>(word));
  }
  return layout;
}

}  // namespace robustnn::files
