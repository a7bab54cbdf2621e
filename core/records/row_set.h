#ifndef ROBUSTNN_CORE_RECORDS_ROW_SET_H_
#define ROBUSTNN_CORE_RECORDS_ROW_SET_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace robustnn {

// Marks the absence of a row.
inline constexpr uint32_t kNoRow = UINT32_MAX;

// Some of the rows of one segment, a bit for each.
class RowSet {
 public:
  // An empty set of rows below `rows`.
  explicit RowSet(size_t rows) : rows_(rows), words_((rows + kWordRows - 1) / kWordRows) {}
  static RowSet All(size_t rows);

  size_t rows() const { return rows_; }
  bool Contains(size_t row) const { return (words_[row / kWordRows] & Bit(row)) != 0; }
  size_t Count() const;

  void Add(size_t row) { words_[row / kWordRows] |= Bit(row); }
  void Remove(size_t row) { words_[row / kWordRows] &= ~Bit(row); }
  // `other` has the same rows().
  void Unite(const RowSet& other);
  void Intersect(const RowSet& other);
  void Invert();

  // Calls visit(row) for the members from `first` to below `end`, in order.
  void ForEach(size_t first, size_t end, auto&& visit) const {
    for (size_t base = first - (first % kWordRows); base < end; base += kWordRows) {
      uint64_t word = words_[base / kWordRows];
      if (base < first) word &= ~(Bit(first) - 1);
      if (end - base < kWordRows) word &= Bit(end) - 1;
      for (; word != 0; word &= word - 1) visit(static_cast<uint32_t>(base + std::countr_zero(word)));
    }
  }

 private:
  static constexpr size_t kWordRows = 64;
  static uint64_t Bit(size_t row) { return uint64_t{1} << (row % kWordRows); }

  size_t rows_;
  std::vector<uint64_t> words_;  // The bits past the last row are 0.
};

// The rows that may be used, and their number. Wherever one is expected, null allows every row. Immutable.
class RowMask {
 public:
  explicit RowMask(RowSet allowed) : allowed_(std::move(allowed)), count_(allowed_.Count()) {}

  const RowSet& allowed() const { return allowed_; }
  size_t count() const { return count_; }
  double share() const { return static_cast<double>(count_) / static_cast<double>(allowed_.rows()); }

 private:
  RowSet allowed_;
  size_t count_;
};

inline bool Allows(const RowMask* mask, size_t row) { return mask == nullptr || mask->allowed().Contains(row); }

// These two are for a segment of `rows` rows.
inline size_t CountAllowed(const RowMask* mask, size_t rows) { return mask == nullptr ? rows : mask->count(); }

void ForEachAllowed(const RowMask* mask, size_t rows, auto&& visit) {
  if (mask != nullptr) return mask->allowed().ForEach(0, rows, visit);
  for (uint32_t row = 0; row < rows; ++row) visit(row);
}

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RECORDS_ROW_SET_H_
