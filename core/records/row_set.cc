#include "core/records/row_set.h"

#include <functional>

namespace robustnn {

RowSet RowSet::All(size_t rows) {
  RowSet all(rows);
  all.Invert();
  return all;
}

size_t RowSet::Count() const {
  size_t count = 0;
  for (const uint64_t word : words_) count += std::popcount(word);
  return count;
}

void RowSet::Unite(const RowSet& other) { std::ranges::transform(words_, other.words_, words_.begin(), std::bit_or()); }

void RowSet::Intersect(const RowSet& other) {
  std::ranges::transform(words_, other.words_, words_.begin(), std::bit_and());
}

void RowSet::Invert() {
  std::ranges::transform(words_, words_.begin(), std::bit_not());
  if (rows_ % kWordRows != 0) words_.back() &= Bit(rows_) - 1;
}

}  // namespace robustnn
