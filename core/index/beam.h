#ifndef ROBUSTNN_CORE_INDEX_BEAM_H_
#define ROBUSTNN_CORE_INDEX_BEAM_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/distance/capped_kernels.h"

namespace robustnn {

// Which candidates a graph search keeps: the best `width`, and any more whose sum exceeds that of
// the `anchor`-th best by less than the share `margin`. The margin makes a search go on for as long
// as the ground is flat, so hard queries get more effort than easy ones.
struct BeamShape {
  size_t width = 1;
  size_t anchor = 1;  // At most `width`.
  double margin = 0;
};

// The candidates of a graph search, in a sorted array, each marked once its links have been followed.
class Beam {
 public:
  void Reset(const BeamShape& shape) {
    shape_ = shape;
    size_ = 0;
    cursor_ = 0;
    ceiling_ = UINT32_MAX;
  }

  size_t size() const { return size_; }
  size_t width() const { return shape_.width; }
  Candidate operator[](size_t rank) const {
    return {static_cast<uint32_t>(keys_[rank] >> 32), static_cast<uint32_t>(keys_[rank]) >> 1};
  }

  // Only sums below this can enter.
  uint32_t ceiling() const { return ceiling_; }

  // Requires a sum below ceiling().
  void Insert(Candidate candidate) {
    const uint64_t key = (uint64_t{candidate.sum} << 32) | (uint64_t{candidate.row} << 1);
    const size_t rank = RankOf(key);
    if (size_ == keys_.size()) keys_.resize(2 * size_ + 1);
    std::memmove(keys_.data() + rank + 1, keys_.data() + rank, (size_ - rank) * sizeof key);
    keys_[rank] = key;
    ++size_;
    cursor_ = std::min(cursor_, rank);
    Trim();
  }

  // For a beam of unbounded width: takes the ceiling of another, and drops what lies above it.
  void Follow(const Beam& other) {
    ceiling_ = other.ceiling_;
    while (size_ > 0 && (*this)[size_ - 1].sum > ceiling_) --size_;
  }

  // Whether any of the best `depth` candidates has links still to follow.
  bool HasUnexpanded(size_t depth = SIZE_MAX) const { return cursor_ < std::min(size_, depth); }

  // The best row not yet expanded. Requires HasUnexpanded().
  uint32_t Peek() const { return (*this)[cursor_].row; }

  // Returns Peek() and marks it.
  uint32_t Expand() {
    const uint32_t row = Peek();
    keys_[cursor_] |= kExpanded;
    SkipExpanded();
    return row;
  }

  // Gives the candidate of each rank a new sum, and restores the order.
  void Reorder(const uint32_t* sums) {
    for (size_t rank = 0; rank < size_; ++rank) keys_[rank] = (uint64_t{sums[rank]} << 32) | (keys_[rank] & UINT32_MAX);
    std::sort(keys_.data(), keys_.data() + size_);
    cursor_ = 0;
    SkipExpanded();
    Trim();
  }

 private:
  static constexpr uint64_t kExpanded = 1;

  void Trim() {
    if (size_ < shape_.width) return;
    const double within_margin = (*this)[shape_.anchor - 1].sum * (1 + shape_.margin);
    ceiling_ =
        std::max((*this)[shape_.width - 1].sum, static_cast<uint32_t>(std::min<double>(within_margin, UINT32_MAX)));
    while (size_ > shape_.width && (*this)[size_ - 1].sum >= ceiling_) --size_;
  }

  void SkipExpanded() {
    while (cursor_ < size_ && (keys_[cursor_] & kExpanded) != 0) ++cursor_;
  }

  // A binary search without branches, which here would be mispredicted half the time.
  size_t RankOf(uint64_t key) const {
    if (size_ == 0) return 0;
    size_t base = 0;
    for (size_t span = size_; span > 1; span -= span / 2) base += keys_[base + (span / 2)] < key ? span / 2 : 0;
    return base + (keys_[base] < key ? 1 : 0);
  }

  std::vector<uint64_t> keys_;  // Sum, row and mark, from the high bits down.
  BeamShape shape_;
  uint32_t ceiling_ = UINT32_MAX;
  size_t size_ = 0;
  size_t cursor_ = 0;  // The first unexpanded rank.
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_BEAM_H_
