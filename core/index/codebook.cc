#include "core/index/codebook.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

namespace robustnn {
namespace {

using Column = std::vector<double>;

// Sorted samples of each column. Few points get a small sample, to keep small writes cheap.
std::vector<Column> SampleColumns(std::span<const float> values, size_t dimension) {
  const size_t rows = values.size() / dimension;
  const size_t samples = std::min(rows, std::clamp<size_t>(rows / 16, 64, 1024));
  std::vector<Column> columns(dimension, Column(samples));
  for (size_t sample = 0; sample < samples; ++sample) {
    const size_t row = sample * rows / samples;
    for (size_t i = 0; i < dimension; ++i) columns[i][sample] = values[(row * dimension) + i];
  }
  for (Column& column : columns) std::ranges::sort(column);
  return columns;
}

// The range of the values that lie near the middle ones, those left after `tail` is cut from each end.
double InlierRange(const Column& column, double tail) {
  const auto skipped = static_cast<size_t>(tail * static_cast<double>(column.size()));
  const double low = column[skipped];
  const double high = column[column.size() - 1 - skipped];
  const double reach = high - low;
  return *(std::ranges::upper_bound(column, high + reach) - 1) - *std::ranges::lower_bound(column, low - reach);
}

// The range that the codes span. The very widest columns may saturate: their gaps are the ones
// that get dropped, and a step to suit them would blur all the others.
double SharedRange(const std::vector<Column>& columns, uint32_t ignore) {
  const double damaged = std::clamp(ignore / static_cast<double>(columns.size()), 0.02, 0.15);
  // Columns that are mostly one value have no range until the tails count.
  for (const double tail : {damaged, 0.0}) {
    std::vector<double> ranges;
    for (const Column& column : columns) {
      if (const double range = InlierRange(column, tail); range > 0) ranges.push_back(range);
    }
    std::ranges::sort(ranges, std::greater());
    if (!ranges.empty()) return ranges[std::min<size_t>(ignore / 2, ranges.size() / 2)];
  }
  return 1;
}

// The start of the window of width `range` that covers most of the column, centred on what it covers.
double BestOffset(const Column& column, double range) {
  size_t best_first = 0;
  size_t best_last = 0;
  for (size_t first = 0, last = 0; last < column.size(); ++last) {
    while (column[last] - column[first] > range) ++first;
    if (last - first > best_last - best_first) best_first = first, best_last = last;
  }
  return (column[best_first] + column[best_last] - range) / 2;
}

// Rounds a position, which is never negative, to the nearest code.
int Nearest(double position) {
  return static_cast<int>(position + 0.5);  // NOLINT(bugprone-incorrect-roundings): lround does not vectorise.
}

}  // namespace

Codebook::Codebook(std::vector<double> offsets, double step, uint8_t top)
    : offsets_(std::move(offsets)), step_(step), codes_per_unit_(1 / step), top_(top) {}

Codebook Codebook::Identity(size_t dimension) { return {std::vector<double>(dimension), 1, UINT8_MAX}; }

Codebook Codebook::Fit(std::span<const float> values, size_t dimension, const ResolvedDistance& distance) {
  constexpr uint8_t kTop = kReservedCode - 1;
  const std::vector<Column> columns = SampleColumns(values, dimension);
  const double range = SharedRange(columns, distance.ignore);
  std::vector<double> offsets(dimension);
  for (size_t i = 0; i < dimension; ++i) offsets[i] = BestOffset(columns[i], range);
  return {std::move(offsets), range / kTop, kTop};
}

float Codebook::Representable(double value) const {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return static_cast<float>(lossless() ? std::clamp<double>(std::round(value), 0, top_)
                                       : std::clamp(value, -kLargest, kLargest));
}

double Codebook::Position(float value, size_t coordinate) const {
  const double position = (value - offsets_[coordinate]) * codes_per_unit_;
  const double floored = position > 0 ? position : 0;
  return floored < top_ ? floored : top_;
}

void Codebook::EncodePoint(std::span<const float> values, uint8_t* __restrict code) const {
  for (size_t i = 0; i < values.size(); ++i) code[i] = Nearest(Position(values[i], i));
}

// A coded gap exceeds the true one by at most the rounding of both sides, and by the triangle
// inequality a trimmed norm grows by at most the norm of those excesses.
double Codebook::EncodeQuery(const Query& query, uint8_t* code) const {
  if (lossless() && !query.bytes().empty()) {
    std::ranges::copy(query.bytes(), code);
    return 0;
  }
  const std::span<const float> values = query.values();
  EncodePoint(values, code);
  const double point_rounding = lossless() ? 0 : 0.5;
  const bool square = query.distance().p == 2;
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double excess = std::abs(Position(values[i], i) - code[i]) + point_rounding;
    sum += square ? excess * excess : excess;
  }
  return square ? std::sqrt(sum) : sum;
}

}  // namespace robustnn
