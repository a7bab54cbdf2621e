#include "core/sparse/mix_kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/sparse/mix_kernels.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace robustnn::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;

Moments Standardize(std::span<const float> ratings, RatingScale scale, float* values) {
  const Floats floats;
  auto sum = hn::Zero(floats);
  auto squares = sum;
  size_t i = 0;
  for (; i + hn::Lanes(floats) <= ratings.size(); i += hn::Lanes(floats)) {
    const auto within =
        hn::Clamp(hn::LoadU(floats, &ratings[i]), hn::Set(floats, scale.lowest), hn::Set(floats, scale.highest));
    const auto value = hn::Sub(within, hn::Set(floats, scale.indifferent));
    hn::StoreU(value, floats, values + i);
    sum = hn::Add(sum, value);
    squares = hn::MulAdd(value, value, squares);
  }
  Moments moments{hn::GetLane(hn::SumOfLanes(floats, sum)), hn::GetLane(hn::SumOfLanes(floats, squares))};
  for (; i < ratings.size(); ++i) {
    values[i] = std::min(std::max(ratings[i], scale.lowest), scale.highest) - scale.indifferent;
    moments.sum += values[i];
    moments.squares += values[i] * values[i];
  }
  return moments;
}

double DotWithMix(std::span<const uint32_t> items, const float* values, const float* mix) {
  const Floats floats;
  const hn::RebindToSigned<Floats> places;
  auto sums = hn::Zero(floats);
  size_t i = 0;
  for (; i + hn::Lanes(floats) <= items.size(); i += hn::Lanes(floats)) {
    const auto at = hn::BitCast(places, hn::LoadU(hn::RebindToUnsigned<Floats>(), &items[i]));
    sums = hn::MulAdd(hn::GatherIndex(floats, mix, at), hn::LoadU(floats, values + i), sums);
  }
  float sum = hn::GetLane(hn::SumOfLanes(floats, sums));
  for (; i < items.size(); ++i) sum += mix[items[i]] * values[i];
  return sum;
}

// The squares are summed in whole units, so that their order does not matter.
double Combine(float a_times, std::span<const float> a, float b_times, float* HWY_RESTRICT b) {
  uint32_t bits = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    b[i] = (a_times * a[i]) + (b_times * b[i]);
    bits = std::max(bits, std::bit_cast<uint32_t>(std::abs(b[i])));
  }
  const auto largest = std::bit_cast<float>(bits);
  if (largest < std::numeric_limits<float>::min() * INT16_MAX) return 0;
  const float unit = largest / INT16_MAX;
  uint64_t sum = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const auto units = static_cast<int32_t>(b[i] * (1 / unit));
    sum += static_cast<uint32_t>(units * units);
  }
  return static_cast<double>(sum) * unit * unit;
}

void Correct(std::span<float> scores, const float* HWY_RESTRICT corrections, Correction by) {
  for (size_t i = 0; i < scores.size(); ++i) {
    const float plain = by.times * scores[i];
    const float corrected = plain + (by.step * corrections[i]);
    scores[i] = std::min(std::max(corrected, by.least * plain), std::max(plain, by.most * plain));
  }
}

size_t FindScore(std::span<const float> scores, size_t first, float least) {
  const Floats floats;
  for (; first + hn::Lanes(floats) <= scores.size(); first += hn::Lanes(floats)) {
    const auto some = hn::LoadU(floats, &scores[first]);
    if (!hn::AllFalse(floats, hn::And(hn::Ge(some, hn::Set(floats, least)), hn::Ne(some, hn::Zero(floats))))) break;
  }
  while (first < scores.size() && (scores[first] < least || scores[first] == 0)) ++first;
  return first;
}

}  // namespace robustnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace robustnn {

HWY_EXPORT(Standardize);
HWY_EXPORT(DotWithMix);
HWY_EXPORT(Combine);
HWY_EXPORT(Correct);
HWY_EXPORT(FindScore);

Moments Standardize(std::span<const float> ratings, RatingScale scale, float* values) {
  return HWY_DYNAMIC_DISPATCH(Standardize)(ratings, scale, values);
}

double DotWithMix(std::span<const uint32_t> items, const float* values, const float* mix) {
  return HWY_DYNAMIC_DISPATCH(DotWithMix)(items, values, mix);
}

double Combine(float a_times, std::span<const float> a, float b_times, float* b) {
  return HWY_DYNAMIC_DISPATCH(Combine)(a_times, a, b_times, b);
}

void Correct(std::span<float> scores, const float* corrections, Correction by) {
  HWY_DYNAMIC_DISPATCH(Correct)(scores, corrections, by);
}

size_t FindScore(std::span<const float> scores, size_t first, float least) {
  return HWY_DYNAMIC_DISPATCH(FindScore)(scores, first, least);
}

}  // namespace robustnn
#endif
