#include "core/sparse/inverted_lists.h"

#include <algorithm>
#include <functional>

namespace robustnn {
namespace {

// From one row in this many, a column is quicker to sum than a list. It then takes up to 12 bytes a rating.
constexpr size_t kRowsPerColumnRating = 24;
constexpr size_t kSampleValues = 4096;

}  // namespace

InvertedLists::InvertedLists(const RatingMatrix& matrix, bool centred)
    : centred_(centred),
      padded_rows_((matrix.rows() + kColumnBlockRows - 1) / kColumnBlockRows * kColumnBlockRows),
      means_(centred ? matrix.rows() : 0),
      lists_(matrix.items().size()) {
  for (size_t row = 0; row < means_.size(); ++row) means_[row] = MeanOf(matrix[row].values);
  Allot(matrix);
  Fill(matrix, ChooseCuts(matrix));
}

// A value's code is 1 more than the number of cuts at or below it.
InvertedLists::Cuts InvertedLists::ChooseCuts(const RatingMatrix& matrix) const {
  std::vector<float> sample;
  const size_t stride = 1 + (matrix.ratings() / kSampleValues);
  size_t next = 0;
  for (size_t row = 0; row < matrix.rows(); ++row) {
    const std::span values = matrix[row].values;
    for (; next < values.size(); next += stride) sample.push_back(Centred(values[next], Centre(row)));
    next -= values.size();
  }
  std::ranges::sort(sample);
  std::vector<float> distinct;
  std::ranges::unique_copy(sample, std::back_inserter(distinct));
  Cuts cuts;
  cuts.fill(std::numeric_limits<float>::infinity());
  for (size_t i = 1; i < std::min(distinct.size(), kCodes - 1); ++i) {
    cuts[i - 1] = distinct.size() < kCodes ? distinct[i] : sample[i * sample.size() / (kCodes - 1)];
  }
  return cuts;
}

void InvertedLists::Allot(const RatingMatrix& matrix) {
  for (size_t row = 0; row < matrix.rows(); ++row) {
    for (const uint32_t item : matrix[row].items) ++lists_[item].count;
  }
  size_t postings = 0;
  size_t column_bytes = 0;
  for (List& list : lists_) {
    if (list.count * kRowsPerColumnRating >= padded_rows_) {
      list = {.start = column_bytes};
      column_bytes += padded_rows_ / 2;
    } else {
      // Its end, until Fill has moved it down.
      postings += list.count;
      list.start = postings;
    }
  }
  postings_.resize(postings);
  columns_.resize(column_bytes);
}

void InvertedLists::Fill(const RatingMatrix& matrix, const Cuts& cuts) {
  constexpr size_t kHalf = kColumnBlockRows / 2;
  for (size_t row = matrix.rows(); row-- > 0;) {
    const auto [items, values] = matrix[row];
    const size_t byte = (row / kColumnBlockRows * kHalf) + (row % kHalf);
    const size_t shift = row / kHalf % 2 * 4;
    for (size_t i = 0; i < items.size(); ++i) {
      const float value = Centred(values[i], Centre(row));
      uint32_t code = 1;
      for (const float cut : cuts) code += cut <= value ? 1 : 0;
      ranges_[code] = {std::min(ranges_[code].low, value), std::max(ranges_[code].high, value)};
      List& list = lists_[items[i]];
      if (list.count == 0) {
        columns_[list.start + byte] |= code << shift;
      } else {
        postings_[--list.start] = (row * kCodes) + code;
      }
    }
  }
}

size_t InvertedLists::MemoryBytes() const {
  return HeapBytes(means_) + HeapBytes(lists_) + HeapBytes(postings_) + HeapBytes(columns_);
}

void InvertedLists::Sum(std::span<const Term> terms, std::span<uint16_t> sums) const {
  std::vector<GainColumn> columns;
  for (const Term& term : terms) {
    const List list = lists_[term.item];
    if (list.count == 0) columns.push_back({term.gains, &columns_[list.start]});
    if (list.count > 0) __builtin_prefetch(&postings_[list.start]);
  }
  SumColumns(columns, sums);
  for (const Term& term : terms) {
    const List list = lists_[term.item];
    if (list.count == 0) continue;
    for (const uint32_t posting : std::span(postings_).subspan(list.start, list.count)) {
      sums[posting / kCodes] += term.gains[posting % kCodes];
    }
  }
}

}  // namespace robustnn
