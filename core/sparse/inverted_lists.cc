#include "core/sparse/inverted_lists.h"

#include <algorithm>
#include <functional>

namespace robustnn {
namespace {

// From one row in this many, a column is quicker to sum than a list. It then takes up to 12 bytes a rating.
constexpr size_t kRowsPerColumnRating = 24;
constexpr size_t kSampleValues = 4096;

// Where a row's code lies in a column.
constexpr size_t kHalfBlock = kColumnBlockRows / 2;
size_t ByteOf(size_t row) {
  return (row / kColumnBlockRows * kHalfBlock) + (2 * row % kHalfBlock) + (2 * row / kHalfBlock % 2);
}
size_t ShiftOf(size_t row) { return row / kHalfBlock % 2 * 4; }

}  // namespace

InvertedLists::InvertedLists(const RatingMatrix& matrix, bool centred)
    : centred_(centred),
      padded_rows_((matrix.rows() + kColumnBlockRows - 1) / kColumnBlockRows * kColumnBlockRows),
      means_(centred ? matrix.rows() : 0),
      lists_(matrix.items().size()) {
  for (size_t row = 0; row < means_.size(); ++row) means_[row] = MeanOf(matrix[row].values);
  Allot(matrix);
  Fill(matrix, ChooseCuts(matrix));
  lossless_ = std::ranges::none_of(ranges_, [](Range range) { return range.low < range.high; });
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
  for (size_t row = matrix.rows(); row-- > 0;) {
    const auto [items, values] = matrix[row];
    for (size_t i = 0; i < items.size(); ++i) {
      const float value = Centred(values[i], Centre(row));
      uint32_t code = 1;
      for (const float cut : cuts) code += cut <= value ? 1 : 0;
      ranges_[code] = {std::min(ranges_[code].low, value), std::max(ranges_[code].high, value)};
      List& list = lists_[items[i]];
      if (list.count == 0) {
        columns_[list.start + ByteOf(row)] |= code << ShiftOf(row);
      } else {
        postings_[--list.start] = (row * kCodes) + code;
      }
    }
  }
}

size_t InvertedLists::MemoryBytes() const {
  return HeapBytes(means_) + HeapBytes(lists_) + HeapBytes(postings_) + HeapBytes(columns_);
}

void InvertedLists::Gather(uint32_t item, std::span<const uint32_t> rows, float* out, size_t stride) const {
  const List list = lists_[item];
  std::array<float, kCodes> values;
  std::ranges::transform(ranges_, values.begin(), &Range::low);
  values[0] = std::numeric_limits<float>::quiet_NaN();
  if (list.count == 0) {
    for (size_t i = 0; i < rows.size(); ++i)
      out[i * stride] = values[(columns_[list.start + ByteOf(rows[i])] >> ShiftOf(rows[i])) % kCodes];
    return;
  }
  const std::span postings = std::span(postings_).subspan(list.start, list.count);
  const std::span places = ThreadScratch<uint32_t, List>(rows.size());
  const std::span keys = ThreadScratch<uint32_t, Term>(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) keys[i] = (rows[i] * kCodes) + (kCodes - 1);
  FindLastAtMost(postings, keys, places.data());
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t posting = postings[places[i]];
    out[i * stride] = values[posting % kCodes * static_cast<uint32_t>(posting / kCodes == rows[i])];
  }
}

void InvertedLists::Sum(std::span<const Term> terms, std::span<uint16_t> sums) const {
  std::vector<GainColumn> columns;
  for (const Term& term : terms) {
    const List list = lists_[term.item];
    if (list.count == 0) columns.push_back({term.gains, &columns_[list.start]});
  }
  SumColumns(columns, sums);
  const auto postings_of = [&](size_t term) {
    const List list = lists_[terms[std::min(term, terms.size() - 1)].item];
    return std::span(postings_).subspan(list.count == 0 ? 0 : list.start, list.count);
  };
  for (size_t term = 0; term < terms.size(); ++term) {
    constexpr size_t kFetchedBytes = 1024;
    PrefetchBytes(postings_of(term + 1).data(), std::min(postings_of(term + 1).size_bytes(), kFetchedBytes));
    const Gains gains = terms[term].gains;
#pragma GCC unroll 4
    for (const uint32_t posting : postings_of(term)) sums[posting / kCodes] += gains[posting % kCodes];
  }
}

}  // namespace robustnn
