#include "core/sparse/pooling.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "core/runtime/page_allocator.h"

namespace robustnn {
namespace {

// All three were chosen on a split of MovieLens; more steps gain nothing there.
constexpr double kRidge = 1;
constexpr int kSteps = 2;
// The weight, out of 1, with which a prediction leans on the user's own mean.
constexpr double kOwnMeanWeight = 0.02;

// Gives the items of several matrices one numbering. Those of the largest keep their own numbers.
class CommonItems {
 public:
  explicit CommonItems(std::span<const Rater> raters)
      : main_(&std::ranges::max(raters, {}, [](Rater rater) { return rater.matrix->ratings(); }).matrix->items()) {}

  size_t size() const { return main_->size() + further_.size(); }
  std::string_view Name(uint32_t number) const {
    return number < main_->size() ? (*main_)[number] : further_[number - main_->size()];
  }

  // kNoRow if no rater so far can have it.
  uint32_t Find(std::string_view item) const {
    if (const uint32_t number = main_->Find(HashedId(item)); number != kNoRow) return number;
    const auto found = numbers_.find(item);
    return found == numbers_.end() ? kNoRow : found->second;
  }

  // Valid as long as this is.
  std::span<const uint32_t> NumbersOf(Rater rater) {
    const IdColumn& items = rater.matrix->items();
    const std::span own = (*rater.matrix)[rater.row].items;
    if (&items == main_) return own;
    std::vector<uint32_t>& known = known_.try_emplace(&items, items.size(), kNoRow).first->second;
    std::vector<uint32_t>& numbers = translated_.emplace_back(own.size());
    for (size_t i = 0; i < own.size(); ++i) {
      if (known[own[i]] == kNoRow) known[own[i]] = FindOrAdd(items[own[i]]);
      numbers[i] = known[own[i]];
    }
    return numbers;
  }

 private:
  uint32_t FindOrAdd(std::string_view item) {
    if (const uint32_t number = Find(item); number != kNoRow) return number;
    further_.push_back(item);
    return numbers_[item] = size() - 1;
  }

  const IdColumn* main_;
  std::vector<std::string_view> further_;
  absl::flat_hash_map<std::string_view, uint32_t> numbers_;
  std::map<const IdColumn*, std::vector<uint32_t>> known_;
  std::vector<std::vector<uint32_t>> translated_;
};

// One user's ratings within the scale, under the common numbering.
struct Profile {
  Profile(std::span<const uint32_t> numbers, std::span<const float> ratings, RatingScale scale)
      : items(numbers), values(ratings.size()) {
    std::ranges::transform(ratings, values.begin(),
                           [&](float v) { return std::min(std::max(v, scale.lowest), scale.highest); });
    mean = MeanOf(values);
    const double squares = std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                                 [](double value) { return value * value; });
    inverse_length = squares > 0 ? 1 / std::sqrt(squares) : 0;
  }

  // These two take the profile at unit length.
  double Dot(std::span<const float> dense) const {
    const auto product = [&](uint32_t item, float value) { return static_cast<double>(dense[item] * value); };
    return inverse_length *
           std::transform_reduce(items.begin(), items.end(), values.begin(), 0.0, std::plus(), product);
  }

  void AddTo(double times, std::span<float> dense) const {
    const auto factor = static_cast<float>(times * inverse_length);
    for (size_t i = 0; i < items.size(); ++i) dense[items[i]] += factor * values[i];
  }

  std::span<const uint32_t> items;
  std::vector<float> values;
  double mean = 0;
  double inverse_length = 0;
};

using Weights = std::vector<double>;

double Dot(const Weights& a, const Weights& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

void Mix(std::span<const Profile> profiles, const Weights& weights, std::span<float> mix) {
  std::ranges::fill(mix, 0);
  for (size_t i = 0; i < profiles.size(); ++i) profiles[i].AddTo(weights[i], mix);
}

Weights Dots(std::span<const Profile> profiles, std::span<const float> dense) {
  Weights dots(profiles.size());
  std::ranges::transform(profiles, dots.begin(), [&](const Profile& profile) { return profile.Dot(dense); });
  return dots;
}

// Conjugate gradients on (the neighbours' cosines with each other + kRidge) * weights = `cosines`.
Weights Regress(std::span<const Profile> profiles, const Weights& cosines, std::span<float> scratch) {
  Weights weights(cosines.size());
  Weights residual = cosines;
  Weights direction = cosines;
  for (int step = 0; step < kSteps; ++step) {
    const double error = Dot(residual, residual);
    if (error == 0) break;
    Mix(profiles, direction, scratch);
    Weights image = Dots(profiles, scratch);
    for (size_t i = 0; i < image.size(); ++i) image[i] += kRidge * direction[i];
    const double length = error / Dot(direction, image);
    for (size_t i = 0; i < image.size(); ++i) {
      weights[i] += length * direction[i];
      residual[i] -= length * image[i];
    }
    const double carried = Dot(residual, residual) / error;
    for (size_t i = 0; i < image.size(); ++i) direction[i] = residual[i] + (carried * direction[i]);
  }
  return weights;
}

// The best of the admitted items whose score is not 0, best first.
std::vector<uint32_t> Best(std::span<const float> scores, const CommonItems& items, const ItemRule& rule,
                           size_t limit) {
  const auto better = [&](uint32_t a, uint32_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : items.Name(a) < items.Name(b);
  };
  std::vector<uint32_t> heap;
  float least = -std::numeric_limits<float>::infinity();
  for (uint32_t item = 0; item < scores.size(); ++item) {
    if (scores[item] < least || scores[item] == 0 || !rule.Admits(items.Name(item))) continue;
    heap.push_back(item);
    std::ranges::push_heap(heap, better);
    if (heap.size() <= limit) continue;
    std::ranges::pop_heap(heap, better);
    heap.pop_back();
    least = scores[heap.front()];
  }
  std::ranges::sort_heap(heap, better);
  return heap;
}

// Sets each item's support, and its predicted rating less the user's mean. `ranks` has 1 + each item's place, or 0.
void Predict(std::span<const Profile> profiles, const Weights& cosines, std::span<const float> ranks,
             std::span<Recommendation> chosen) {
  Weights totals(chosen.size(), kOwnMeanWeight * Dot(cosines, cosines));
  for (size_t n = 0; n < profiles.size(); ++n) {
    const Profile& profile = profiles[n];
    const double weight = cosines[n] * std::max(cosines[n], 0.0);
    for (size_t i = 0; i < profile.items.size(); ++i) {
      if (ranks[profile.items[i]] == 0) continue;
      const auto rank = static_cast<size_t>(ranks[profile.items[i]]) - 1;
      ++chosen[rank].support;
      chosen[rank].predicted_rating += weight * (profile.values[i] - profile.mean);
      totals[rank] += weight;
    }
  }
  for (size_t rank = 0; rank < chosen.size(); ++rank) chosen[rank].predicted_rating /= totals[rank];
}

}  // namespace

std::vector<Recommendation> Pool(std::span<const Rating> user, std::span<const Rater> neighbors, RatingScale scale,
                                 const ItemRule& rule, size_t limit) {
  if (neighbors.empty()) return {};
  CommonItems items(neighbors);
  std::vector<Profile> profiles;
  profiles.reserve(neighbors.size());
  for (const Rater rater : neighbors)
    profiles.emplace_back(items.NumbersOf(rater), (*rater.matrix)[rater.row].values, scale);

  // One further place takes the user's items that no neighbour has.
  const std::span dense = ThreadScratch<float, Profile>(items.size() + 1);
  std::vector<uint32_t> rated;
  std::vector<float> ratings;
  for (const auto& [item, value] : user) {
    rated.push_back(std::min<size_t>(items.Find(item), items.size()));
    ratings.push_back(value);
  }
  const Profile own(rated, ratings, scale);
  Mix({&own, 1}, {1}, dense);
  const Weights cosines = Dots(profiles, dense);
  Mix(profiles, Regress(profiles, cosines, dense), dense);
  for (const uint32_t item : rated) dense[item] = 0;

  const std::vector<uint32_t> best = Best(dense, items, rule, limit);
  std::vector<Recommendation> chosen;
  chosen.reserve(best.size());
  for (const uint32_t item : best) chosen.push_back({std::string(items.Name(item)), dense[item]});
  std::ranges::fill(dense, 0);
  for (size_t rank = 0; rank < best.size(); ++rank) dense[best[rank]] = static_cast<float>(rank + 1);
  Predict(profiles, cosines, dense, chosen);
  for (Recommendation& item : chosen) {
    item.predicted_rating = std::clamp<double>(own.mean + item.predicted_rating, scale.lowest, scale.highest);
  }
  return chosen;
}

}  // namespace robustnn
