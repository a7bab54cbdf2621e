#include "tests/bench/reference_distance.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace robustnn::bench {
namespace {

template <class T>
using Sum = std::conditional_t<std::is_integral_v<T>, int, float>;

template <class T, int kP>
float Plain(const void* left, const void* right, const void* shape) {
  const T* a = static_cast<const T*>(left);
  const T* b = static_cast<const T*>(right);
  const size_t size = static_cast<const DistanceShape*>(shape)->dimension;
  Sum<T> sum = 0;
  for (size_t i = 0; i < size; ++i) sum += kP == 1 ? std::abs(a[i] - b[i]) : (a[i] - b[i]) * (a[i] - b[i]);
  return static_cast<float>(sum);
}

// Bisects for the cut with vectorised counts, which is several times faster than nth_element.
template <class T, int kP>
float Trimmed(const void* left, const void* right, const void* shape) {
  constexpr bool kBytes = std::is_integral_v<T>;
  const T* a = static_cast<const T*>(left);
  const T* b = static_cast<const T*>(right);
  const auto [size, ignore] = *static_cast<const DistanceShape*>(shape);
  alignas(64) std::array<T, DistanceShape::kMostDimensions> gaps;
  for (size_t i = 0; i < size; ++i) gaps[i] = std::max(a[i], b[i]) - std::min(a[i], b[i]);

  T high = 0;
  for (size_t i = 0; i < size; ++i) high = std::max(high, gaps[i]);
  Sum<T> low = kBytes ? -1 : 0;
  size_t above_high = 0;
  for (int step = 0; step < 32 && above_high != ignore; ++step) {
    if (kBytes && high - low <= 1) break;
    const T cut = (low + high) / 2;
    std::conditional_t<kBytes, uint16_t, uint32_t> above = 0;
    for (size_t i = 0; i < size; ++i) above += gaps[i] > cut;
    if (above > ignore) {
      low = cut;
    } else {
      high = cut;
      above_high = above;
    }
  }

  for (size_t i = 0; i < size; ++i) gaps[i] = gaps[i] > high ? 0 : gaps[i];
  alignas(64) static constexpr std::array<T, DistanceShape::kMostDimensions> kZeros{};
  const auto tie = static_cast<float>(high);
  const auto dropped_ties = static_cast<float>(ignore - above_high);
  return Plain<T, kP>(gaps.data(), kZeros.data(), shape) - (dropped_ties * (kP == 1 ? tie : tie * tie));
}

}  // namespace

DistanceFunction PlainDistance(ElementType type, int p) {
  if (type == ElementType::kUint8) return p == 1 ? Plain<uint8_t, 1> : Plain<uint8_t, 2>;
  return p == 1 ? Plain<float, 1> : Plain<float, 2>;
}

DistanceFunction TrimmedDistance(ElementType type, int p) {
  if (type == ElementType::kUint8) return p == 1 ? Trimmed<uint8_t, 1> : Trimmed<uint8_t, 2>;
  return p == 1 ? Trimmed<float, 1> : Trimmed<float, 2>;
}

}  // namespace robustnn::bench
