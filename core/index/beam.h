#ifndef ROBUSTNN_CORE_INDEX_BEAM_H_
#define ROBUSTNN_CORE_INDEX_BEAM_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/distance/capped_kernels.h"

namespace robustnn {

// The best `width` candidates of a graph search, in a sorted array, each marked once its links
// have been followed.
class Beam {
 public:
  void Reset(size_t width) {
    width_ = width;
    size_ = 0;
    cursor_ = 0;
    if (keys_.size() <= width) keys_.resize(width + 1);
  }

  size_t size() const { return size_; }
  Candidate operator[](size_t rank) const {
    return {static_cast<uint32_t>(keys_[rank] >> 32), static_cast<uint32_t>(keys_[rank]) >> 1};
  }

  // Only sums below this can enter.
  uint32_t ceiling() const { return size_ < width_ ? UINT32_MAX : (*this)[size_ - 1].sum; }

  // Requires a sum below ceiling().
  void Insert(Candidate candidate) {
    const uint64_t key = (uint64_t{candidate.sum} << 32) | (uint64_t{candidate.row} << 1);
    const size_t rank = RankOf(key);
    std::memmove(keys_.data() + rank + 1, keys_.data() + rank, (size_ - rank) * sizeof key);
    keys_[rank] = key;
    size_ = std::min(size_ + 1, width_);
    cursor_ = std::min(cursor_, rank);
  }

  bool HasUnexpanded() const { return cursor_ < size_; }

  // The best row not yet expanded. Requires HasUnexpanded().
  uint32_t Peek() const { return (*this)[cursor_].row; }

  // Returns Peek() and marks it.
  uint32_t Expand() {
    const uint32_t row = Peek();
    keys_[cursor_] |= kExpanded;
    while (cursor_ < size_ && (keys_[cursor_] & kExpanded) != 0) ++cursor_;
    return row;
  }

 private:
  static constexpr uint64_t kExpanded = 1;

  // A binary search without branches, which here would be mispredicted half the time.
  size_t RankOf(uint64_t key) const {
    if (size_ == 0) return 0;
    size_t base = 0;
    for (size_t span = size_; span > 1; span -= span / 2) base += keys_[base + (span / 2)] < key ? span / 2 : 0;
    return base + (keys_[base] < key ? 1 : 0);
  }

  std::vector<uint64_t> keys_;  // Sum, row and mark, from the high bits down.
  size_t width_ = 0;
  size_t size_ = 0;
  size_t cursor_ = 0;  // The first unexpanded rank.
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_BEAM_H_
