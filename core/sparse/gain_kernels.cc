#include "core/sparse/gain_kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/sparse/gain_kernels.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace robustnn::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kBlockBytes = kColumnBlockRows / 2;
using Bytes = hn::CappedTag<uint8_t, kBlockBytes>;
using Words = hn::Repartition<uint16_t, Bytes>;

HWY_INLINE void AddGains(hn::Vec<Bytes> gains, uint16_t* sums) {
  const Words words;
  const hn::Half<Bytes> half;
  uint16_t* const upper = sums + hn::Lanes(words);
  hn::Store(hn::Add(hn::Load(words, sums), hn::PromoteTo(words, hn::LowerHalf(half, gains))), words, sums);
  hn::Store(hn::Add(hn::Load(words, upper), hn::PromoteTo(words, hn::UpperHalf(half, gains))), words, upper);
}

}  // namespace

void SumColumns(std::span<const GainColumn> columns, std::span<uint16_t> sums) {
  // The sums of a stretch stay in the nearest cache while every column passes over them.
  constexpr size_t kStretchRows = 64 * kColumnBlockRows;
  const Bytes bytes;
  for (size_t first = 0; first < sums.size(); first += kStretchRows) {
    const size_t end = std::min(first + kStretchRows, sums.size());
    std::fill_n(&sums[first], end - first, 0);
    for (const GainColumn& column : columns) {
      const uint8_t* later = &column == &columns.back() ? columns[0].codes + (kStretchRows / 2) : (&column + 1)->codes;
      const auto gains = hn::LoadDup128(bytes, column.gains.data());
      for (size_t block = first; block < end; block += kColumnBlockRows) {
        __builtin_prefetch(later + (block / 2));
        for (size_t i = 0; i < kBlockBytes; i += hn::Lanes(bytes)) {
          const auto codes = hn::Load(bytes, column.codes + (block / 2) + i);
          AddGains(hn::TableLookupBytes(gains, hn::And(codes, hn::Set(bytes, 15))), &sums[block + i]);
          AddGains(hn::TableLookupBytes(gains, hn::ShiftRight<4>(codes)), &sums[block + kBlockBytes + i]);
        }
      }
    }
  }
}

void FindPeaks(std::span<const uint16_t> sums, uint16_t* peaks) {
  const Words words;
  const hn::Repartition<uint32_t, Words> pairs;
  for (size_t block = 0; block < sums.size(); block += kColumnBlockRows) {
    auto peak = hn::Zero(words);
    for (size_t i = 0; i < kColumnBlockRows; i += hn::Lanes(words))
      peak = hn::Max(peak, hn::Load(words, &sums[block + i]));
    const auto both = hn::BitCast(pairs, peak);
    const auto larger = hn::Max(hn::ShiftRight<16>(both), hn::And(both, hn::Set(pairs, UINT16_MAX)));
    *peaks++ = hn::GetLane(hn::MaxOfLanes(pairs, larger));
  }
}

}  // namespace robustnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace robustnn {

HWY_EXPORT(SumColumns);
HWY_EXPORT(FindPeaks);

void SumColumns(std::span<const GainColumn> columns, std::span<uint16_t> sums) {
  HWY_DYNAMIC_DISPATCH(SumColumns)(columns, sums);
}

void FindPeaks(std::span<const uint16_t> sums, uint16_t* peaks) { HWY_DYNAMIC_DISPATCH(FindPeaks)(sums, peaks); }

}  // namespace robustnn
#endif
