#include "tests/bench/reference_distance.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "tests/bench/reference_knapsack.h"

namespace robustnn::bench {
namespace {

constexpr int kMostBisections = 32;

template <class T>
using Gaps = std::array<T, DistanceShape::kMostDimensions>;

// Each p has its own arithmetic, which is far faster than a vectorised pow.
constexpr auto kRoot = [](auto gap) { return std::sqrt(std::abs(static_cast<float>(gap))); };
constexpr auto kAbsolute = [](auto gap) { return std::abs(gap); };
constexpr auto kSquare = [](auto gap) { return gap * gap; };
constexpr auto kCube = [](auto gap) { return kSquare(static_cast<float>(gap)) * std::abs(static_cast<float>(gap)); };

template <class T, auto kPower>
float Plain(const void* left, const void* right, const void* shape) {
  const T* a = static_cast<const T*>(left);
  const T* b = static_cast<const T*>(right);
  const size_t size = static_cast<const DistanceShape*>(shape)->dimension;
  decltype(kPower(*a - *b)) sum = 0;
  for (size_t i = 0; i < size; ++i) sum += kPower(a[i] - b[i]);
  return static_cast<float>(sum);
}

template <class T>
T Gap(const void* left, const void* right, size_t i) {
  const T a = static_cast<const T*>(left)[i];
  const T b = static_cast<const T*>(right)[i];
  return std::max(a, b) - std::min(a, b);
}

template <class T>
T Largest(const Gaps<T>& gaps, size_t size) {
  T largest = 0;
  for (size_t i = 0; i < size; ++i) largest = std::max(largest, gaps[i]);
  return largest;
}

// Bisects for the cut with vectorised counts, which is several times faster than nth_element.
template <auto kPower, class T>
[[gnu::always_inline]] inline float SumOfKept(Gaps<T>& gaps, const DistanceShape& shape) {
  constexpr bool kBytes = std::is_integral_v<T>;
  const size_t size = shape.dimension;
  const size_t ignore = shape.ignore;
  T high = Largest(gaps, size);
  std::conditional_t<kBytes, int, float> low = kBytes ? -1 : 0;
  size_t above_high = 0;
  for (int step = 0; step < kMostBisections && above_high != ignore; ++step) {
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
  alignas(64) static constexpr Gaps<T> kZeros{};
  const auto dropped_ties = static_cast<float>(ignore - above_high);
  const float with_ties = Plain<T, kPower>(gaps.data(), kZeros.data(), &shape);
  // Bisecting floats towards a cut of 0 stops just above it.
  return std::max(0.0F, with_ties - (dropped_ties * kPower(static_cast<float>(high))));
}

template <class T, auto kPower>
float Trimmed(const void* left, const void* right, const void* opaque_shape) {
  const auto& shape = *static_cast<const DistanceShape*>(opaque_shape);
  const size_t size = shape.dimension;
  alignas(64) Gaps<T> gaps;
  for (size_t i = 0; i < size; ++i) gaps[i] = Gap<T>(left, right, i);
  return SumOfKept<kPower>(gaps, shape);
}

template <class T, auto kPower>
float Weighted(const void* left, const void* right, const void* opaque_shape) {
  const auto& shape = *static_cast<const DistanceShape*>(opaque_shape);
  alignas(64) Gaps<float> gaps;
  for (size_t i = 0; i < shape.dimension; ++i) gaps[i] = shape.weights[i] * Gap<T>(left, right, i);
  return SumOfKept<kPower>(gaps, shape);
}

// With the default `min_overlap` of a half.
template <auto kPower>
float Incomplete(const void* left, const void* right, const void* opaque_shape) {
  const auto& shape = *static_cast<const DistanceShape*>(opaque_shape);
  const auto* a = static_cast<const float*>(left);
  const auto* b = static_cast<const float*>(right);
  alignas(64) Gaps<float> gaps;
  int shared = 0;
  for (size_t i = 0; i < shape.dimension; ++i) {
    // By the bits, since -ffast-math makes std::isnan always false.
    const int32_t bits = std::bit_cast<int32_t>(a[i] - b[i]) & 0x7fffffff;
    const bool present = bits <= 0x7f800000;
    gaps[i] = std::bit_cast<float>(present ? bits : 0);
    shared += present;
  }
  const auto kept = static_cast<float>(shared - static_cast<int>(shape.ignore));
  const auto kept_if_complete = static_cast<float>(shape.dimension - shape.ignore);
  if (2 * kept < kept_if_complete) return kFar;
  const float handicap = kRoot(kRoot(static_cast<float>(shape.dimension) / static_cast<float>(shared)));
  return SumOfKept<kPower>(gaps, shape) * kept_if_complete / kept * kPower(handicap);
}

// A price for each unit of cost at which the terms worth dropping cost about one budget.
[[gnu::always_inline]] inline float ClearingPrice(const Gaps<float>& terms, const DistanceShape& shape) {
  const size_t size = shape.dimension;
  alignas(64) Gaps<float> ratios;
  float all_costs = 0;
  for (size_t i = 0; i < size; ++i) {
    ratios[i] = terms[i] / shape.costs[i];
    all_costs += shape.costs[i];
  }
  const float near_enough = all_costs / static_cast<float>(2 * size);
  float low = 0;
  float high = Largest(ratios, size);
  for (int step = 0; step < kMostBisections; ++step) {
    const float price = (low + high) / 2;
    float spent = 0;
    for (size_t i = 0; i < size; ++i) spent += shape.costs[i] * static_cast<float>(ratios[i] > price);
    if (std::abs(spent - DistanceShape::kBudget) <= near_enough) return price;
    (spent > DistanceShape::kBudget ? low : high) = price;
  }
  return high;
}

// The fractional bound holds at any price, and spares most pairs the knapsack.
template <class T, auto kPower>
float Budgeted(const void* left, const void* right, const void* opaque_shape) {
  const auto& shape = *static_cast<const DistanceShape*>(opaque_shape);
  const size_t size = shape.dimension;
  alignas(64) Gaps<float> terms;
  for (size_t i = 0; i < size; ++i) terms[i] = kPower(static_cast<float>(Gap<T>(left, right, i)));
  const float price = ClearingPrice(terms, shape);
  float bound = -price * DistanceShape::kBudget;
  for (size_t i = 0; i < size; ++i) bound += std::min(terms[i], price * shape.costs[i]);
  if (bound >= shape.reach) return kFar;
  return static_cast<float>(LeastKept({terms.data(), size}, {shape.costs, size}, DistanceShape::kBudget));
}

template <class T, auto kPower>
DistanceFunction OfForm(DistanceForm form) {
  switch (form) {
    case DistanceForm::kPlain:
      return Plain<T, kPower>;
    case DistanceForm::kTrimmed:
      return Trimmed<T, kPower>;
    case DistanceForm::kWeighted:
      return Weighted<T, kPower>;
    case DistanceForm::kIncomplete:
      return Incomplete<kPower>;
    case DistanceForm::kBudgeted:
      return Budgeted<T, kPower>;
  }
  return nullptr;
}

template <class T>
DistanceFunction OfPower(DistanceForm form, double p) {
  if (p == 0.5) return OfForm<T, kRoot>(form);
  if (p == 1) return OfForm<T, kAbsolute>(form);
  if (p == 2) return OfForm<T, kSquare>(form);
  return p == 3 ? OfForm<T, kCube>(form) : nullptr;
}

}  // namespace

DistanceFunction ReferenceDistance(DistanceForm form, ElementType type, double p) {
  return type == ElementType::kUint8 ? OfPower<uint8_t>(form, p) : OfPower<float>(form, p);
}

}  // namespace robustnn::bench
