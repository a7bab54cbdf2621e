#ifndef ROBUSTNN_CORE_INDEX_VISITED_ROWS_H_
#define ROBUSTNN_CORE_INDEX_VISITED_ROWS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace robustnn {

// The rows that a graph search has seen: a bit for each, small enough to stay in cache, and a log
// that lets them be cleared in time proportional to the search.
class VisitedRows {
 public:
  void Reset(size_t rows) {
    for (size_t i = 0; i < logged_; ++i) bits_[log_[i] / 64] = 0;
    logged_ = 0;
    if (bits_.size() * 64 < rows) bits_.resize((rows / 64) + 1);
  }

  // Marks `rows`, up to the first that equals `stop`, and returns those that were new. The result
  // is valid until the next call.
  std::span<const uint32_t> Admit(std::span<const uint32_t> rows, uint32_t stop) {
    if (log_.size() < logged_ + rows.size()) log_.resize(2 * (logged_ + rows.size()));
    uint32_t* const fresh = log_.data() + logged_;
    uint64_t* const bits = bits_.data();
    size_t count = 0;
    for (const uint32_t row : rows) {
      if (row == stop) break;
      const uint64_t word = bits[row / 64];
      fresh[count] = row;
      count += 1 - ((word >> (row % 64)) & 1);
      bits[row / 64] = word | (uint64_t{1} << (row % 64));
    }
    logged_ += count;
    return {fresh, count};
  }

 private:
  std::vector<uint64_t> bits_;
  std::vector<uint32_t> log_;
  size_t logged_ = 0;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_VISITED_ROWS_H_
