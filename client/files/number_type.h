#ifndef ROBUSTNN_CLIENT_FILES_NUMBER_TYPE_H_
#define ROBUSTNN_CLIENT_FILES_NUMBER_TYPE_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace robustnn::files {

// One of the ways in which binary files store a number.
struct NumberType {
  // NumPy's letter and size, as in "f4", and its name, as in "float32".
  std::string_view code;
  std::string_view name;
  size_t bytes;
  // Fills `values` from `stored`. Returns how many were converted, which is fewer than all if the
  // next one is finite but beyond the range of float32.
  size_t (*to_floats)(std::span<const uint8_t> stored, std::endian order, std::span<float> values);
  // The number that `stored` starts with, without the rounding to float32.
  double (*to_double)(const uint8_t* stored, std::endian order);
};

// Null if `code` is not that of a real number of at most eight bytes.
const NumberType* FindNumberType(std::string_view code);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_NUMBER_TYPE_H_
