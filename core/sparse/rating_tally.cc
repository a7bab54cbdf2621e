#include "core/sparse/rating_tally.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>

#include "absl/container/flat_hash_map.h"

namespace robustnn {
namespace {

// Keeps eleven significant bits.
float Rounded(float rating) {
  constexpr uint32_t kUnit = uint32_t{1} << 13;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(rating) + (kUnit / 2)) / kUnit * kUnit) + 0.0F;
}

double ToDigits(double value, int digits) {
  if (value == 0) return 0;
  const double places = digits - 1 - std::floor(std::log10(std::abs(value)));
  const double power = std::pow(10, std::abs(places));
  return places >= 0 ? std::round(value * power) / power : std::round(value / power) * power;
}

}  // namespace

RatingScale RatingScale::Unrounded() const {
  constexpr float kMostRounding = 0.006F;
  constexpr float kNarrow = 10;
  const float rounding = kMostRounding * std::max(std::abs(lowest), std::abs(highest));
  // Such as a 1 for every purchase.
  const bool one_small_number = lowest == highest && lowest == std::round(lowest) && std::abs(lowest) <= 10;
  if (one_small_number || highest - lowest > kNarrow * rounding) return *this;
  return {lowest - rounding, highest + rounding, missing_gap, indifferent};
}

void RatingTally::Add(std::span<const float> ratings, int64_t times) {
  absl::flat_hash_map<float, int64_t> added;
  for (const float rating : ratings) added[Rounded(rating)] += times;
  for (const auto& [rating, count] : added) {
    counts_[rating] += count;
    if (counts_[rating] == 0) counts_.erase(rating);
  }
  total_ += times * std::ssize(ratings);
}

float RatingTally::Quantile(double share) const {
  auto before = static_cast<int64_t>(share * static_cast<double>(total_));
  for (const auto& [rating, count] : counts_) {
    before -= count;
    if (before < 0) return rating;
  }
  return counts_.rbegin()->first;
}

RatingScale RatingTally::Scale() const {
  // A rating is wild if it lies this many times the range of the middle ones beyond them, and also
  // farther than they are from 0: ratings that crowd at five stars do not make one star wild.
  constexpr float kReach = 3;
  if (counts_.empty()) return {};
  float low = 0;
  float high = 0;
  // Ratings that are mostly one value have no range until the tails count.
  for (const double tail : {0.2, 0.01}) {
    low = Quantile(tail);
    high = Quantile(1 - tail);
    if (low < high) break;
  }
  const float reach = std::max({kReach * (high - low), std::abs(low), std::abs(high)});
  const auto first = counts_.lower_bound(low - reach);
  const auto end = counts_.upper_bound(high + reach);
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (auto entry = first; entry != end; ++entry) {
    const auto times = static_cast<double>(entry->second);
    const double above = static_cast<double>(entry->first) - low;
    count += times;
    sum += times * above;
    squares += times * above * above;
  }
  const double variance = (squares - (sum * sum / count)) / count;
  const auto lowest = static_cast<float>(ToDigits(first->first, 3));
  const auto highest = static_cast<float>(ToDigits(std::prev(end)->first, 3));
  if (low == high || variance <= 0) return {lowest, highest, 1, low - std::max(std::abs(low), 1.0F)};
  const double deviation = std::sqrt(variance);
  const double mean = low + (sum / count);
  // Where everything is rated four or five, four is no dislike.
  const double dislike = std::max(deviation, mean / 4);
  const bool likes_and_dislikes = std::next(first, 2) == end && lowest <= 0;
  const double indifferent = likes_and_dislikes ? lowest + ((highest - lowest) / 4) : mean - dislike;
  // Two digits, so that the default does not move with every write.
  return {lowest, highest, ToDigits(2 * deviation, 2), static_cast<float>(indifferent)};
}

}  // namespace robustnn
