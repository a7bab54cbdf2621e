#include "core/distance/trimmed_kernels.h"

#include <bit>
#include <cmath>
#include <limits>

#include "core/runtime/page_allocator.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/distance/trimmed_kernels.cc"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "core/distance/terms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace robustnn::HWY_NAMESPACE {
namespace {

template <class T>
std::span<T> Scratch(size_t size) {
  thread_local PageVector<T> scratch;
  if (scratch.size() < size) scratch.resize(size);
  return {scratch.data(), size};
}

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
Score TrimByteRows(D bytes, const uint8_t* query, const uint8_t* point, size_t stride,
                   const ResolvedDistance& distance) {
  const std::span<uint8_t> gaps = Scratch<uint8_t>(stride);
  for (size_t i = 0; i < stride; i += hn::Lanes(bytes)) {
    hn::Store(Gap(hn::Load(bytes, query + i), hn::Load(bytes, point + i)), bytes, &gaps[i]);
  }
  const uint8_t cut = ByteCut(bytes, gaps, distance.ignore);
  const auto zero = hn::Zero(bytes);
  auto capped = hn::Zero(Sums<D>());
  auto all = capped;
  for (size_t i = 0; i < stride; i += hn::Lanes(bytes)) {
    const auto gap = hn::Load(bytes, &gaps[i]);
    capped = AddTerms<kTerm>(bytes, capped, hn::Min(gap, hn::Set(bytes, cut)), zero);
    all = AddTerms<kTerm>(bytes, all, gap, zero);
  }
  const uint32_t dropped = distance.ignore * cut * (kTerm == Term::kGap ? 1 : cut);
  return {Root(Total(Sums<D>(), capped) - dropped, distance.p), Root(Total(Sums<D>(), all), distance.p),
          static_cast<double>(cut)};
}

using Doubles = hn::CappedTag<double, kCacheLine / sizeof(double)>;

// The gaps, padded with zeros to whole vectors. Padding is never among the largest that matter.
std::span<const double> FloatGaps(std::span<const float> query, const float* point) {
  const Doubles doubles;
  const hn::Rebind<float, Doubles> floats;
  const size_t lanes = hn::Lanes(doubles);
  const std::span<double> gaps = Scratch<double>((query.size() + lanes - 1) / lanes * lanes);
  size_t i = 0;
  for (; i + lanes <= query.size(); i += lanes) {
    const auto difference = hn::Sub(hn::PromoteTo(doubles, hn::LoadU(floats, &query[i])),
                                    hn::PromoteTo(doubles, hn::LoadU(floats, point + i)));
    hn::Store(hn::Abs(difference), doubles, &gaps[i]);
  }
  for (; i < gaps.size(); ++i) gaps[i] = i < query.size() ? std::abs(double{query[i]} - double{point[i]}) : 0;
  return gaps;
}

// The gaps on either side of a pivot.
struct Split {
  size_t above = 0;
  double largest_below = 0;  // Of those at or below the pivot.
  double smallest_above = 0;
};

Split SplitAt(std::span<const double> gaps, double pivot) {
  const Doubles doubles;
  const auto infinity = hn::Set(doubles, std::numeric_limits<double>::infinity());
  auto largest = hn::Zero(doubles);
  auto smallest = infinity;
  size_t above = 0;
  for (size_t i = 0; i < gaps.size(); i += hn::Lanes(doubles)) {
    const auto gap = hn::Load(doubles, &gaps[i]);
    const auto over = hn::Gt(gap, hn::Set(doubles, pivot));
    above += hn::CountTrue(doubles, over);
    largest = hn::Max(largest, hn::IfThenZeroElse(over, gap));
    smallest = hn::Min(smallest, hn::IfThenElse(over, gap, infinity));
  }
  return {above, hn::GetLane(hn::MaxOfLanes(doubles, largest)), hn::GetLane(hn::MinOfLanes(doubles, smallest))};
}

// A value in [low, high). Halving the bit patterns halves the exponents, so a spike of 1e30 costs
// a few steps rather than a hundred.
double Between(double low, double high) {
  if (low == 0) return high / 8;
  return std::bit_cast<double>((std::bit_cast<uint64_t>(low) + std::bit_cast<uint64_t>(high)) / 2);
}

// The largest gap left after dropping `ignore`. Both ends move to actual gaps, so ties end the search.
double FloatCut(std::span<const double> gaps, size_t ignore) {
  double low = 0;
  double high = SplitAt(gaps, std::numeric_limits<double>::infinity()).largest_below;
  while (ignore > 0 && low < high) {
    const Split split = SplitAt(gaps, Between(low, high));
    if (split.above == ignore) return split.largest_below;
    if (split.above > ignore) {
      low = split.smallest_above;
    } else {
      high = split.largest_below;
    }
  }
  return high;
}

}  // namespace

Score TrimBytes(const uint8_t* query, const uint8_t* point, size_t stride, const ResolvedDistance& distance) {
  return WithTermAndWidth(TermFor(distance.p, UINT8_MAX), stride, [&](auto term, auto bytes) HWY_ATTR {
    return TrimByteRows<term.value>(bytes, query, point, stride, distance);
  });
}

// Only kept gaps enter the sum: subtracting a dropped 1e30 would erase them.
Score TrimFloats(std::span<const float> query, const float* point, const ResolvedDistance& distance) {
  const Doubles doubles;
  const std::span<const double> gaps = FloatGaps(query, point);
  const double cut = FloatCut(gaps, distance.ignore);
  const bool square = distance.p == 2;
  auto kept = hn::Zero(doubles);
  auto all = kept;
  size_t below = 0;
  for (size_t i = 0; i < gaps.size(); i += hn::Lanes(doubles)) {
    const auto gap = hn::Load(doubles, &gaps[i]);
    const auto term = square ? hn::Mul(gap, gap) : gap;
    const auto under = hn::Lt(gap, hn::Set(doubles, cut));
    below += hn::CountTrue(doubles, under);
    kept = hn::Add(kept, hn::IfThenElseZero(under, term));
    all = hn::Add(all, term);
  }
  const auto kept_at_cut = static_cast<double>(gaps.size() - distance.ignore - below);
  const double sum = Total(doubles, kept) + (kept_at_cut * (square ? cut * cut : cut));
  return {Root(sum, distance.p), Root(Total(doubles, all), distance.p), cut};
}

}  // namespace robustnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace robustnn {

HWY_EXPORT(TrimBytes);
HWY_EXPORT(TrimFloats);

Score TrimBytes(const uint8_t* query, const uint8_t* point, size_t stride, const ResolvedDistance& distance) {
  return HWY_DYNAMIC_DISPATCH(TrimBytes)(query, point, stride, distance);
}

Score TrimFloats(std::span<const float> query, const float* point, const ResolvedDistance& distance) {
  return HWY_DYNAMIC_DISPATCH(TrimFloats)(query, point, distance);
}

}  // namespace robustnn
#endif
