#ifndef ROBUSTNN_CLIENT_FILES_ARRAY_LAYOUT_H_
#define ROBUSTNN_CLIENT_FILES_ARRAY_LAYOUT_H_

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "client/files/number_type.h"

namespace robustnn::files {

// What a file's header says about the array that follows it.
struct ArrayLayout {
  // The format's name, a literal.
  std::string_view format;
  // Never null.
  const NumberType* type = nullptr;
  std::endian byte_order = std::endian::little;
  // Whether the first index varies fastest, rather than the last.
  bool fortran_order = false;
  std::vector<uint64_t> shape;
};

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_ARRAY_LAYOUT_H_
