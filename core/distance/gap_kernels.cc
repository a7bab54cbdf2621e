#include "core/distance/gap_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "core/runtime/page_allocator.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/distance/gap_kernels.cc"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "core/distance/terms-inl.h"

// After the header above, which sets up the instruction set.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace robustnn::HWY_NAMESPACE {
namespace {

double Root(double sum, double p) { return p == 1 ? sum : std::sqrt(sum); }

// The smallest byte that at most `ignore` gaps exceed, found a bit at a time.
template <class D>
uint8_t ByteCut(D bytes, std::span<const uint8_t> gaps, size_t ignore) {
  unsigned cut = 0;
  for (unsigned bit = 128; bit > 0; bit /= 2) {
    const auto trial = hn::Set(bytes, static_cast<uint8_t>(cut + bit - 1));
    size_t above = 0;
    for (size_t i = 0; i < gaps.size(); i += hn::Lanes(bytes)) {
      above += hn::CountTrue(bytes, hn::Gt(hn::Load(bytes, &gaps[i]), trial));
    }
    cut += above > ignore ? bit : 0;
  }
  return cut;
}

// Integers are exact, so here the dropped gaps can be capped at the cut and then subtracted.
template <Term kTerm, class D>
Score TrimByteRows(D bytes, const uint8_t* query, const uint8_t* point, size_t stride, double p, uint32_t ignore) {
  const std::span<uint8_t> gaps = ThreadScratch<uint8_t, struct ByteGaps>(stride);
  for (size_t i = 0; i < stride; i += hn::Lanes(bytes)) {
    hn::Store(Gap(hn::Load(bytes, query + i), hn::Load(bytes, point + i)), bytes, &gaps[i]);
  }
  const uint8_t cut = ByteCut(bytes, gaps, ignore);
  const auto zero = hn::Zero(bytes);
  auto capped = hn::Zero(Sums<D>());
  auto all = capped;
  for (size_t i = 0; i < stride; i += hn::Lanes(bytes)) {
    const auto gap = hn::Load(bytes, &gaps[i]);
    capped = AddTerms<kTerm>(bytes, capped, hn::Min(gap, hn::Set(bytes, cut)), zero);
    all = AddTerms<kTerm>(bytes, all, gap, zero);
  }
  const uint32_t dropped = ignore * cut * (kTerm == Term::kGap ? 1 : cut);
  return {Root(Total(Sums<D>(), capped) - dropped, p), Root(Total(Sums<D>(), all), p), static_cast<double>(cut)};
}

using Doubles = hn::CappedTag<double, kCacheLine / sizeof(double)>;

// The keys on either side of a pivot.
struct Split {
  double price_above = 0;
  double largest_below = 0;  // Of those at or below the pivot.
  double smallest_above = 0;
};

template <bool kPriced>
Split SplitAt(std::span<const double> keys, const double* prices, double pivot) {
  const Doubles doubles;
  const auto infinity = hn::Set(doubles, kInfinity);
  auto largest = hn::Zero(doubles);
  auto smallest = infinity;
  auto price = largest;
  size_t above = 0;
  for (size_t i = 0; i < keys.size(); i += hn::Lanes(doubles)) {
    const auto key = hn::Load(doubles, &keys[i]);
    const auto over = hn::Gt(key, hn::Set(doubles, pivot));
    if constexpr (kPriced) {
      price = hn::Add(price, hn::IfThenElseZero(over, hn::Load(doubles, prices + i)));
    } else {
      above += hn::CountTrue(doubles, over);
    }
    largest = hn::Max(largest, hn::IfThenZeroElse(over, key));
    smallest = hn::Min(smallest, hn::IfThenElse(over, key, infinity));
  }
  return {kPriced ? Total(doubles, price) : static_cast<double>(above), hn::GetLane(hn::MaxOfLanes(doubles, largest)),
          hn::GetLane(hn::MinOfLanes(doubles, smallest))};
}

// A value in [low, high). Halving the bit patterns halves the exponents, so a spike of 1e30 costs
// a few steps rather than a hundred.
double Between(double low, double high) {
  if (low == 0) return std::min(high, std::numeric_limits<double>::max()) / 8;
  return std::bit_cast<double>((std::bit_cast<uint64_t>(low) + std::bit_cast<uint64_t>(high)) / 2);
}

// Both ends move to actual keys, so ties end the search.
template <bool kPriced>
double Bisect(std::span<const double> keys, const double* prices, double budget) {
  double low = 0;
  double high = SplitAt<false>(keys, nullptr, kInfinity).largest_below;
  while ((kPriced || budget > 0) && low < high) {
    const Split split = SplitAt<kPriced>(keys, prices, Between(low, high));
    if (!kPriced && split.price_above == budget) return split.largest_below;
    if (split.price_above > budget) {
      // Highway's emulated minimum gives the largest finite value when all lanes are infinite.
      low = split.smallest_above == std::numeric_limits<double>::max() ? kInfinity : split.smallest_above;
    } else {
      high = split.largest_below;
    }
  }
  return high;
}

// ratio^p. Ratios too small or large to matter are moved to where the logarithm is defined.
HWY_INLINE hn::Vec<Doubles> Power(hn::Vec<Doubles> ratio, double p) {
  const Doubles doubles;
  if (p == 1) return ratio;
  if (p == 2) return hn::Mul(ratio, ratio);
  if (p == 3) return hn::Mul(ratio, hn::Mul(ratio, ratio));
  if (p == 0.5) return hn::Sqrt(ratio);
  const auto logarithm = hn::Log(doubles, hn::Clamp(ratio, hn::Set(doubles, 1e-300), hn::Set(doubles, 1e300)));
  const auto exponent =
      hn::Clamp(hn::Mul(logarithm, hn::Set(doubles, p)), hn::Set(doubles, -100), hn::Set(doubles, 100));
  return hn::IfThenElseZero(hn::Gt(ratio, hn::Zero(doubles)), hn::Exp(doubles, exponent));
}

}  // namespace

Score TrimBytes(const uint8_t* query, const uint8_t* point, size_t stride, double p, uint32_t ignore) {
  return WithTermAndWidth(TermFor(p, UINT8_MAX), stride, [&](auto term, auto bytes) HWY_ATTR {
    return TrimByteRows<term.value>(bytes, query, point, stride, p, ignore);
  });
}

size_t FindGaps(const float* query, const double* weights, std::span<const float> point, double missing_gap,
                std::span<double> gaps) {
  const Doubles doubles;
  const hn::Rebind<float, Doubles> floats;
  const size_t whole = point.size() / 8 * 8;
  std::array<float, 8> tail = {};
  std::ranges::copy(point.subspan(whole), tail.begin());
  size_t missing = 0;
  for (size_t i = 0; i < gaps.size(); i += hn::Lanes(doubles)) {
    const auto value = hn::PromoteTo(doubles, hn::LoadU(floats, i < whole ? &point[i] : &tail[i - whole]));
    const auto weight = weights != nullptr ? hn::Load(doubles, weights + i) : hn::Set(doubles, 1);
    const auto usable = hn::Gt(weight, hn::Zero(doubles));
    const auto lacking = hn::And(usable, hn::IsNaN(value));
    auto gap = hn::Mul(hn::Abs(hn::Sub(hn::PromoteTo(doubles, hn::LoadU(floats, query + i)), value)), weight);
    // Two infinite values are still infinitely apart.
    gap = hn::IfThenElse(hn::IsNaN(gap), hn::Set(doubles, kInfinity), gap);
    gap = hn::IfThenElse(lacking, hn::Set(doubles, missing_gap), gap);
    hn::Store(hn::IfThenElseZero(usable, gap), doubles, &gaps[i]);
    missing += hn::CountTrue(doubles, lacking);
  }
  return missing;
}

double FindCut(std::span<const double> keys, const double* prices, double budget) {
  return prices != nullptr ? Bisect<true>(keys, prices, budget) : Bisect<false>(keys, prices, budget);
}

double NormBelow(std::span<const double> gaps, double cut, size_t dropped, double p) {
  if (cut == 0 || cut == kInfinity) return cut;
  // Higher powers could overflow, so they are taken of the gaps over the cut. Sums of whole gaps stay exact.
  const bool plain = p == 1 || p == 2;
  const Doubles doubles;
  const auto scale = hn::Set(doubles, plain ? 1 : 1 / cut);
  auto kept = hn::Zero(doubles);
  size_t below = 0;
  for (size_t i = 0; i < gaps.size(); i += hn::Lanes(doubles)) {
    const auto gap = hn::Load(doubles, &gaps[i]);
    const auto under = hn::Lt(gap, hn::Set(doubles, cut));
    below += hn::CountTrue(doubles, under);
    kept = hn::Add(kept, hn::IfThenElseZero(under, Power(hn::Mul(gap, scale), p)));
  }
  const auto at_cut = static_cast<double>(gaps.size() - dropped - below);
  if (!plain) return cut * std::pow(Total(doubles, kept) + at_cut, 1 / p);
  return Root(Total(doubles, kept) + (at_cut * (p == 2 ? cut * cut : cut)), p);
}

double SumCapped(std::span<const double> gaps, double unit, const double* caps, double p) {
  const Doubles doubles;
  auto sum = hn::Zero(doubles);
  for (size_t i = 0; i < gaps.size(); i += hn::Lanes(doubles)) {
    const auto term = Power(hn::Mul(hn::Load(doubles, &gaps[i]), hn::Set(doubles, 1 / unit)), p);
    sum = hn::Add(sum, hn::Min(term, caps != nullptr ? hn::Load(doubles, caps + i) : hn::Set(doubles, 1)));
  }
  return Total(doubles, sum);
}

void FindTerms(std::span<const double> gaps, double unit, double p, double largest, const double* inverse_prices,
               double* terms, double* ratios) {
  const Doubles doubles;
  for (size_t i = 0; i < gaps.size(); i += hn::Lanes(doubles)) {
    const auto ratio = hn::Mul(hn::Load(doubles, &gaps[i]), hn::Set(doubles, 1 / unit));
    const auto term = hn::Min(Power(ratio, p), hn::Set(doubles, largest));
    hn::Store(term, doubles, terms + i);
    hn::Store(hn::Mul(term, hn::Load(doubles, inverse_prices + i)), doubles, ratios + i);
  }
}

double SumAbove(std::span<const double> keys, double pivot, const double* amounts) {
  return SplitAt<true>(keys, amounts, pivot).price_above;
}

}  // namespace robustnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace robustnn {

HWY_EXPORT(TrimBytes);
HWY_EXPORT(FindGaps);
HWY_EXPORT(FindCut);
HWY_EXPORT(NormBelow);
HWY_EXPORT(SumCapped);
HWY_EXPORT(FindTerms);
HWY_EXPORT(SumAbove);

Score TrimBytes(const uint8_t* query, const uint8_t* point, size_t stride, double p, uint32_t ignore) {
  return HWY_DYNAMIC_DISPATCH(TrimBytes)(query, point, stride, p, ignore);
}

size_t FindGaps(const float* query, const double* weights, std::span<const float> point, double missing_gap,
                std::span<double> gaps) {
  return HWY_DYNAMIC_DISPATCH(FindGaps)(query, weights, point, missing_gap, gaps);
}

double FindCut(std::span<const double> keys, const double* prices, double budget) {
  return HWY_DYNAMIC_DISPATCH(FindCut)(keys, prices, budget);
}

double NormBelow(std::span<const double> gaps, double cut, size_t dropped, double p) {
  return HWY_DYNAMIC_DISPATCH(NormBelow)(gaps, cut, dropped, p);
}

void FindTerms(std::span<const double> gaps, double unit, double p, double largest, const double* inverse_prices,
               double* terms, double* ratios) {
  HWY_DYNAMIC_DISPATCH(FindTerms)(gaps, unit, p, largest, inverse_prices, terms, ratios);
}

double SumAbove(std::span<const double> keys, double pivot, const double* amounts) {
  return HWY_DYNAMIC_DISPATCH(SumAbove)(keys, pivot, amounts);
}

double SumCapped(std::span<const double> gaps, double unit, const double* caps, double p) {
  return HWY_DYNAMIC_DISPATCH(SumCapped)(gaps, unit, caps, p);
}

}  // namespace robustnn
#endif
