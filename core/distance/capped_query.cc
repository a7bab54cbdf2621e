#include "core/distance/capped_query.h"

#include <algorithm>
#include <cstring>

namespace robustnn {

Term TermFor(double p, uint8_t cap) {
  if (p == 1) return Term::kGap;
  return cap <= INT8_MAX ? Term::kSmallSquare : Term::kSquare;
}

void CappedQuery::Assign(std::span<const uint8_t> center, double p, uint8_t cap) {
  p_ = p;
  stride_ = CodeMatrix::StrideFor(center.size());
  bytes_.resize(4 * stride_);
  multipliers_.clear();
  std::memset(bytes_.data(), 0, stride_);
  std::ranges::copy(center, bytes_.begin());
  SetCap(cap);
}

void CappedQuery::SetCap(uint8_t cap) {
  cap_ = cap;
  const size_t stride = stride_;
  const uint8_t* __restrict center = bytes_.data();
  uint8_t* __restrict low = bytes_.data() + stride;
  uint8_t* __restrict high = low + stride;
  const uint8_t headroom = UINT8_MAX - cap;
  for (size_t i = 0; i < stride; ++i) {
    low[i] = std::max(center[i], cap) - cap;
    high[i] = std::min(center[i], headroom) + cap;
  }
}

void CappedQuery::LowerCap(size_t coordinate, uint8_t cap) {
  const int center = bytes_[coordinate];
  bytes_[stride_ + coordinate] = std::max(center - cap, 0);
  bytes_[(2 * stride_) + coordinate] = std::min(center + cap, UINT8_MAX);
}

LevelRule& CappedQuery::UseLevels() {
  multipliers_.assign(stride_, 0);
  std::memset(&bytes_[3 * stride_], 0, stride_);
  return levels_ = LevelRule();
}

QueryGroup::QueryGroup(size_t dimension)
    : chunks_((dimension + kLaneBytes - 1) / kLaneBytes), bytes_(kParts * kChunkBytes * chunks_) {}

void QueryGroup::SetQuery(size_t lane, const CappedQuery& query) {
  terms_[lane] = query.term();
  for (size_t chunk = 0; chunk < chunks_; ++chunk) {
    const auto out = [&](Part part) { return &bytes_[Offset(part, chunk) + (lane * kLaneBytes)]; };
    const uint8_t* center = query.center() + (chunk * kLaneBytes);
    const uint8_t* low = query.low() + (chunk * kLaneBytes);
    const uint8_t* high = query.high() + (chunk * kLaneBytes);
    std::array<uint8_t, kLaneBytes> signed_center;
    std::array<uint8_t, kLaneBytes> cap;
    for (size_t i = 0; i < kLaneBytes; ++i) {
      signed_center[i] = center[i] ^ kSignBit;
      cap[i] = std::max<uint8_t>(center[i] - low[i], high[i] - center[i]);
    }
    std::memcpy(out(kCenter), center, kLaneBytes);
    std::memcpy(out(kLow), low, kLaneBytes);
    std::memcpy(out(kHigh), high, kLaneBytes);
    std::memcpy(out(kSignedCenter), signed_center.data(), kLaneBytes);
    std::memcpy(out(kCap), cap.data(), kLaneBytes);
  }
}

Term QueryGroup::term() const { return std::ranges::max(terms_); }

}  // namespace robustnn
