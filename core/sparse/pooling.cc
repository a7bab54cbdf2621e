#include "core/sparse/pooling.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "core/runtime/page_allocator.h"
#include "core/sparse/mix_kernels.h"

namespace robustnn {
namespace {

// These were chosen on a split of MovieLens.
constexpr double kRidge = 1;
// The second step of the regression changes an item's score by no more than these factors. In a dense matrix it
// would otherwise explain away every item that the user has not rated, the best loved ones most of all.
constexpr float kLeastCorrection = 0.7F;
constexpr float kMostCorrection = 2.5F;
// With this few items for each neighbour, the neighbours can reproduce the user's gaps too. The second step fades out
// on the way there.
constexpr double kFewestItemsPerNeighbor = 2;
// The weight, out of 1, with which a prediction leans on the user's own mean.
constexpr double kOwnMeanWeight = 0.02;

// Gives the items of several matrices one numbering. Those of the largest keep their own numbers.
class CommonItems {
 public:
  explicit CommonItems(std::span<const Rater> raters)
      : main_(std::ranges::max(raters, {}, [](Rater rater) { return rater.matrix->ratings(); }).matrix) {}

  size_t size() const { return main_->items().size() + further_.size(); }
  std::string_view Name(uint32_t number) const {
    return number < main_->items().size() ? main_->items()[number] : further_[number - main_->items().size()];
  }

  // kNoRow if no rater so far can have it.
  uint32_t Find(std::string_view item) const {
    if (const uint32_t number = main_->items().Find(HashedId(item)); number != kNoRow) return number;
    const auto found = numbers_.find(item);
    return found == numbers_.end() ? kNoRow : found->second;
  }

  // Valid as long as this is.
  std::span<const uint32_t> NumbersOf(Rater rater) {
    const IdColumn& items = rater.matrix->items();
    const std::span own = (*rater.matrix)[rater.row].items;
    if (rater.matrix == main_) return own;
    std::vector<uint32_t>& known = known_[&items];
    if (known.empty()) known = rater.matrix->NumbersIn(*main_);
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

  const RatingMatrix* main_;
  std::vector<std::string_view> further_;
  absl::flat_hash_map<std::string_view, uint32_t> numbers_;
  std::map<const IdColumn*, std::vector<uint32_t>> known_;
  std::vector<std::vector<uint32_t>> translated_;
};

// One user's ratings under the common numbering, within the scale and less the indifferent one.
struct Profile {
  // `room` takes the values.
  Profile(std::span<const uint32_t> numbers, std::span<const float> ratings, RatingScale scale, float* room)
      : items(numbers), values(room) {
    const Moments moments = Standardize(ratings, scale, room);
    mean = moments.sum / std::max<double>(std::ssize(items), 1);
    inverse_length = moments.squares > 0 ? 1 / std::sqrt(moments.squares) : 0;
  }

  // These two take the profile at unit length.
  double Dot(std::span<const float> mix) const { return inverse_length * DotWithMix(items, values, mix.data()); }

  void AddTo(double times, std::span<float> mix) const {
    const auto factor = static_cast<float>(times * inverse_length);
    if (factor == 0) return;
#pragma GCC unroll 4
    for (size_t i = 0; i < items.size(); ++i) mix[items[i]] += factor * values[i];
  }

  std::span<const uint32_t> items;
  const float* values;
  double mean = 0;
  double inverse_length = 0;
};

using Weights = std::vector<double>;

double Dot(const Weights& a, const Weights& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

template <class Tag>
std::span<float> EmptyMix(size_t items) {
  const std::span mix = ThreadScratch<float, Tag>(items);
  std::ranges::fill(mix, 0);
  return mix;
}

// Two steps of conjugate gradients on (the neighbours' cosines with each other + kRidge) * weights = `cosines`.
// `scores` comes as the mix by `cosines`, and is left as the mix by those weights.
void Regress(std::span<const Profile> profiles, const Weights& cosines, std::span<float> scores) {
  const double error = Dot(cosines, cosines);
  if (error == 0) return;
  // The second direction combines `cosines` and `product`, so its mix combines theirs, and one pass serves for both.
  Weights product(cosines.size());
  const std::span correction = EmptyMix<Weights>(scores.size());
  for (size_t i = 0; i < product.size(); ++i) {
    product[i] = profiles[i].Dot(scores) + (kRidge * cosines[i]);
    profiles[i].AddTo(product[i], correction);
  }
  const double first_step = error / Dot(cosines, product);
  Weights next(cosines.size());
  for (size_t i = 0; i < next.size(); ++i) next[i] = cosines[i] - (first_step * product[i]);
  const double residual = Dot(next, next);
  for (size_t i = 0; i < next.size(); ++i) next[i] += residual / error * cosines[i];

  const double squares =
      Combine(static_cast<float>(1 + (residual / error)), scores, static_cast<float>(-first_step), correction.data());
  const auto items = static_cast<double>(std::ranges::count_if(scores, [](float score) { return score != 0; }));
  const double trust = 1 - (kFewestItemsPerNeighbor * static_cast<double>(profiles.size()) / items);
  const double second_step = residual > 0 && trust > 0 ? trust * residual / (squares + (kRidge * Dot(next, next))) : 0;
  Correct(scores, correction.data(),
          {static_cast<float>(first_step), static_cast<float>(second_step), kLeastCorrection, kMostCorrection});
}

// The best of the admitted items whose score is not 0, best first.
std::vector<uint32_t> Best(std::span<const float> scores, const CommonItems& items, const ItemRule& rule,
                           size_t limit) {
  const auto better = [&](uint32_t a, uint32_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : items.Name(a) < items.Name(b);
  };
  std::vector<uint32_t> heap;
  float least = -std::numeric_limits<float>::infinity();
  for (size_t item = 0; (item = FindScore(scores, item, least)) < scores.size(); ++item) {
    if (!rule.Admits(items.Name(item))) continue;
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

// Sets each item's support, and its predicted rating less the user's mean.
void Predict(std::span<const Rater> neighbors, std::span<const Profile> profiles, const Weights& cosines,
             std::span<Recommendation> chosen) {
  Weights totals(chosen.size(), kOwnMeanWeight * Dot(cosines, cosines));
  std::map<const RatingMatrix*, std::vector<uint32_t>> numbers;
  std::vector<uint32_t> places(chosen.size());
  for (size_t n = 0; n < profiles.size(); ++n) {
    const auto [matrix, row] = neighbors[n];
    std::vector<uint32_t>& wanted = numbers[matrix];
    while (wanted.size() < chosen.size()) wanted.push_back(matrix->items().Find(HashedId(chosen[wanted.size()].item)));
    matrix->Locate(row, wanted, places);
    const double weight = cosines[n] * cosines[n];
    for (size_t rank = 0; rank < chosen.size(); ++rank) {
      if (places[rank] == kNoRow) continue;
      ++chosen[rank].support;
      chosen[rank].predicted_rating += weight * (profiles[n].values[places[rank]] - profiles[n].mean);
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
  std::vector<std::span<const uint32_t>> numbers;
  size_t entries = user.size();
  for (const Rater rater : neighbors) entries += numbers.emplace_back(items.NumbersOf(rater)).size();
  float* room = ThreadScratch<float, Rater>(entries).data();

  // One further place takes the user's items that no neighbour has.
  const std::span own_mix = EmptyMix<Weights>(items.size() + 1);
  const std::span dense = EmptyMix<Profile>(own_mix.size());
  std::vector<uint32_t> rated;
  std::vector<float> ratings;
  for (const auto& [item, value] : user) {
    rated.push_back(std::min<size_t>(items.Find(item), items.size()));
    ratings.push_back(value);
  }
  const Profile own(rated, ratings, scale, room);
  room += rated.size();
  own.AddTo(1, own_mix);
  std::vector<Profile> profiles;
  Weights cosines;
  for (size_t n = 0; n < neighbors.size(); ++n) {
    const auto [matrix, row] = neighbors[n];
    if (n + 1 < neighbors.size()) neighbors[n + 1].matrix->Prefetch(neighbors[n + 1].row);
    // That someone disagrees with the user says nothing against what else they like.
    cosines.push_back(
        std::max(0.0, profiles.emplace_back(numbers[n], (*matrix)[row].values, scale, room).Dot(own_mix)));
    profiles[n].AddTo(cosines[n], dense);
    room += numbers[n].size();
  }
  Regress(profiles, cosines, dense);
  for (const uint32_t item : rated) dense[item] = 0;

  const std::vector<uint32_t> best = Best(dense, items, rule, limit);
  std::vector<Recommendation> chosen;
  chosen.reserve(best.size());
  for (const uint32_t item : best) chosen.push_back({std::string(items.Name(item)), dense[item]});
  Predict(neighbors, profiles, cosines, chosen);
  for (Recommendation& item : chosen) {
    item.predicted_rating =
        std::clamp<double>(scale.indifferent + own.mean + item.predicted_rating, scale.lowest, scale.highest);
  }
  return chosen;
}

}  // namespace robustnn
