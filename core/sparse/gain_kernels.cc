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

// The sums of a vector's even and odd bytes. `both` also holds 256 times the odd ones, which come off at the end.
struct ByteSums {
  HWY_INLINE void Add(hn::Vec<Bytes> gains) {
    both = hn::Add(both, hn::BitCast(Words(), gains));
    odd = hn::Add(odd, hn::ShiftRight<8>(hn::BitCast(Words(), gains)));
  }

  HWY_INLINE void Store(uint16_t* sums) const {
    hn::Store(hn::Sub(both, hn::ShiftLeft<8>(odd)), Words(), sums);
    hn::Store(odd, Words(), sums + (kBlockBytes / 2));
  }

  hn::Vec<Words> both;
  hn::Vec<Words> odd;
};

}  // namespace

void SumColumns(std::span<const GainColumn> columns, std::span<uint16_t> sums) {
  constexpr size_t kLinesAhead = 96;
  const size_t ahead = kBlockBytes * (2 + (kLinesAhead / (columns.size() + 1)));
  const Bytes bytes;
  for (size_t block = 0; block < sums.size(); block += kColumnBlockRows) {
    for (size_t i = 0; i < kBlockBytes; i += hn::Lanes(bytes)) {
      ByteSums low{hn::Zero(Words()), hn::Zero(Words())};
      ByteSums high = low;
      for (const GainColumn& column : columns) {
        const uint8_t* at = column.codes + (block / 2) + i;
        __builtin_prefetch(at + ahead);
        const auto gains = hn::LoadDup128(bytes, column.gains.data());
        const auto codes = hn::Load(bytes, at);
        low.Add(hn::TableLookupBytes(gains, hn::And(codes, hn::Set(bytes, 15))));
        high.Add(hn::TableLookupBytes(gains, hn::ShiftRight<4>(codes)));
      }
      low.Store(&sums[block + (i / 2)]);
      high.Store(&sums[block + kBlockBytes + (i / 2)]);
    }
  }
}

// The searches advance together and without branches, so their waits for memory overlap.
void FindLastAtMost(std::span<const uint32_t> sorted, std::span<const uint32_t> keys, uint32_t* places) {
  const hn::ScalableTag<uint32_t> lanes;
  // The last steps are one comparison of a whole window.
  const size_t window = sorted.size() < hn::Lanes(lanes) ? 1 : hn::Lanes(lanes);
  std::fill_n(places, keys.size(), 0);
  for (size_t span = sorted.size(); span > window; span -= span / 2) {
    const auto half = static_cast<uint32_t>(span / 2);
    for (size_t i = 0; i < keys.size(); ++i)
      places[i] += half & -static_cast<uint32_t>(sorted[places[i] + half] <= keys[i]);
  }
  for (size_t i = 0; i < keys.size() && window > 1; ++i) {
    const size_t end = std::min(places[i] + window, sorted.size());
    const size_t above = hn::CountTrue(lanes, hn::Gt(hn::LoadU(lanes, &sorted[end - window]), hn::Set(lanes, keys[i])));
    places[i] = std::max<size_t>(end - above, 1) - 1;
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
HWY_EXPORT(FindLastAtMost);
HWY_EXPORT(FindPeaks);

void FindLastAtMost(std::span<const uint32_t> sorted, std::span<const uint32_t> keys, uint32_t* places) {
  HWY_DYNAMIC_DISPATCH(FindLastAtMost)(sorted, keys, places);
}

void SumColumns(std::span<const GainColumn> columns, std::span<uint16_t> sums) {
  HWY_DYNAMIC_DISPATCH(SumColumns)(columns, sums);
}

void FindPeaks(std::span<const uint16_t> sums, uint16_t* peaks) { HWY_DYNAMIC_DISPATCH(FindPeaks)(sums, peaks); }

}  // namespace robustnn
#endif
