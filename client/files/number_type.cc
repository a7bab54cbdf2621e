#include "client/files/number_type.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace robustnn::files {
namespace {

// IEEE 754 half precision, for which C++20 has no type.
struct Half {
  uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10) & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    const float sign = (bits >> 15) != 0 ? -1.0F : 1.0F;
    if (exponent == 0) return sign * std::ldexp(fraction, -24);
    if (exponent < 31) return sign * std::ldexp(fraction + 1024, exponent - 25);
    return fraction == 0 ? sign * std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  }
};

template <typename Number>
Number Load(const uint8_t* stored, std::endian order) {
  std::array<uint8_t, sizeof(Number)> bytes{};
  std::memcpy(bytes.data(), stored, sizeof(Number));
  if (order != std::endian::native) std::ranges::reverse(bytes);
  return std::bit_cast<Number>(bytes);
}

template <typename Number>
double ToDouble(const uint8_t* stored, std::endian order) {
  using Exact = std::conditional_t<std::is_same_v<Number, Half>, float, double>;
  return static_cast<Exact>(Load<Number>(stored, order));
}

template <typename Number>
size_t ToFloats(std::span<const uint8_t> stored, std::endian order, std::span<float> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const auto number = Load<Number>(&stored[i * sizeof(Number)], order);
    if constexpr (std::is_same_v<Number, double>) {
      if (std::isfinite(number) && std::abs(number) > std::numeric_limits<float>::max()) return i;
    }
    values[i] = static_cast<float>(number);
  }
  return values.size();
}

template <typename Number>
constexpr NumberType TypeOf(std::string_view code, std::string_view name) {
  return {.code = code,
          .name = name,
          .bytes = sizeof(Number),
          .to_floats = &ToFloats<Number>,
          .to_double = &ToDouble<Number>};
}

constexpr std::array kNumberTypes = {
    TypeOf<uint8_t>("b1", "bool"),    TypeOf<int8_t>("i1", "int8"),     TypeOf<int16_t>("i2", "int16"),
    TypeOf<int32_t>("i4", "int32"),   TypeOf<int64_t>("i8", "int64"),   TypeOf<uint8_t>("u1", "uint8"),
    TypeOf<uint16_t>("u2", "uint16"), TypeOf<uint32_t>("u4", "uint32"), TypeOf<uint64_t>("u8", "uint64"),
    TypeOf<Half>("f2", "float16"),    TypeOf<float>("f4", "float32"),   TypeOf<double>("f8", "float64"),
};

}  // namespace

const NumberType* FindNumberType(std::string_view code) {
  const auto* type = std::ranges::find(kNumberTypes, code, &NumberType::code);
  return type == kNumberTypes.end() ? nullptr : type;
}

}  // namespace robustnn::files
