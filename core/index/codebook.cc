#include "core/index/codebook.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "core/distance/code_matrix.h"
#include "core/distance/vectors.h"

namespace robustnn {
namespace {

using Column = std::vector<double>;

// Sorted samples of the finite values of each column. Few points get a small sample, to keep small writes cheap.
std::vector<Column> SampleColumns(std::span<const float> values, size_t dimension) {
  const size_t rows = values.size() / dimension;
  const size_t samples = std::min(rows, std::clamp<size_t>(rows / 16, 64, 1024));
  std::vector<Column> columns(dimension);
  for (Column& column : columns) column.reserve(samples);
  for (size_t sample = 0; sample < samples; ++sample) {
    const std::span row = values.subspan(sample * rows / samples * dimension, dimension);
    for (size_t i = 0; i < dimension; ++i) {
      if (std::isfinite(row[i])) columns[i].push_back(row[i]);
    }
  }
  for (Column& column : columns) {
    if (column.empty()) column.push_back(0);
    std::ranges::sort(column);
  }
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

// The range that the codes span, after weights. The very widest columns may saturate: their gaps are the ones
// that get dropped, and a step to suit them would blur all the others.
double SharedRange(const std::vector<Column>& columns, const ResolvedDistance& distance) {
  const uint32_t ignore = distance.UsuallyDropped();
  const double damaged = std::clamp(ignore / static_cast<double>(columns.size()), 0.02, 0.15);
  // Columns that are mostly one value have no range until the tails count.
  for (const double tail : {damaged, 0.0}) {
    std::vector<double> ranges;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (const double range = distance.Weight(i) * InlierRange(columns[i], tail); range > 0) ranges.push_back(range);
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

Codebook::Codebook(std::vector<double> offsets, std::vector<double> raw_steps, double step, uint8_t top)
    : offsets_(std::move(offsets)),
      raw_steps_(std::move(raw_steps)),
      scales_(raw_steps_.size()),
      step_(step),
      top_(top),
      even_(std::ranges::adjacent_find(raw_steps_, std::not_equal_to()) == raw_steps_.end()) {
  std::ranges::transform(raw_steps_, scales_.begin(), [](double raw_step) { return 1 / raw_step; });
}

Codebook Codebook::Identity(size_t dimension, double step) {
  return {std::vector<double>(dimension), std::vector<double>(dimension, 1), step, UINT8_MAX};
}

Codebook Codebook::Fit(std::span<const float> values, size_t dimension, const ResolvedDistance& distance) {
  constexpr uint8_t kTop = CodeMatrix::kHole - 1;
  const std::vector<Column> columns = SampleColumns(values, dimension);
  const double shared = SharedRange(columns, distance);
  std::vector<double> offsets(dimension);
  std::vector<double> raw_steps(dimension);
  for (size_t i = 0; i < dimension; ++i) {
    // A masked coordinate is coded on its own scale, since a search may unmask it.
    const double own = distance.Weight(i) > 0 ? shared / distance.Weight(i) : InlierRange(columns[i], 0.02);
    const double range = own > 0 ? own : 1;
    offsets[i] = BestOffset(columns[i], range);
    raw_steps[i] = range / kTop;
  }
  return {std::move(offsets), std::move(raw_steps), shared / kTop, kTop};
}

std::optional<Codebook> Codebook::Widened(std::span<const float> values, double most) const {
  constexpr double kWorthWidening = 1.5;
  const std::vector<Column> columns = SampleColumns(values, offsets_.size());
  std::vector<double> needed(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) needed[i] = (columns[i].back() - columns[i].front()) * scales_[i] / top_;
  // A few columns with absurd values are not worth blurring all the others for.
  std::ranges::sort(needed);
  const double stretch = std::min(most, needed[needed.size() * 9 / 10]);
  if (stretch < kWorthWidening) return std::nullopt;
  std::vector<double> offsets(columns.size());
  std::vector<double> raw_steps(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    raw_steps[i] = raw_steps_[i] * stretch;
    offsets[i] = BestOffset(columns[i], raw_steps[i] * top_);
  }
  return Codebook(std::move(offsets), std::move(raw_steps), step_ * stretch, top_);
}

float Codebook::Representable(double value) const {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return static_cast<float>(lossless() ? std::clamp<double>(std::round(value), 0, top_)
                                       : std::clamp(value, -kLargest, kLargest));
}

Rounding Codebook::RoundingOf(std::span<const float> values, const uint8_t* code) const {
  // Whole fractions of a step, rounded up, make sums that vectorise.
  constexpr int kFractions = 256;
  uint32_t sum = 0;
  uint32_t squares = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto error =
        static_cast<uint32_t>(static_cast<int>(kFractions * std::abs(Position(values[i], i) - code[i])) + 1);
    const uint32_t counted = std::isnan(values[i]) ? 0 : error;
    sum += counted;
    squares += counted * counted;
  }
  return {static_cast<double>(sum) / kFractions, std::sqrt(squares) / kFractions};
}

void Codebook::Encode(std::span<const float> values, uint8_t* __restrict code) const {
  for (size_t i = 0; i < values.size(); ++i) code[i] = Nearest(Position(values[i], i));
  if (AreFinite(values)) return;
  for (size_t i = 0; i < values.size(); ++i) code[i] = std::isnan(values[i]) ? CodeMatrix::kHole : code[i];
}

}  // namespace robustnn
