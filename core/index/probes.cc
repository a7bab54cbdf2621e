#include "core/index/probes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "core/index/scan.h"

namespace robustnn {
namespace {

using Rows = std::vector<uint32_t>;

enum class Damage : uint8_t { kNone, kScattered, kRuns, kCopy, kCross };

std::vector<Search> ScanFor(const PointSet& points, const Probes& probes, size_t limit, const Execution& execution) {
  std::vector<Search> searches;
  for (const Probe& probe : probes) searches.push_back({&probe.query, TopHits(limit), probe.hidden, true});
  Scan(points, Pointers(searches), execution);
  return searches;
}

// Makes probes from random stored points.
class ProbeMaker {
 public:
  ProbeMaker(const PointSet& points, const ResolvedDistance& distance)
      : points_(points), distance_(distance), random_(points.size()), values_(points.dimension()) {}

  // Damage overwrites as many coordinates as the distance drops. Points that could not be queries are
  // left out, so there may be fewer probes than `count`.
  Probes Make(Damage damage, size_t count) {
    const size_t damaged = damage == Damage::kNone || damage == Damage::kCross ? 0 : distance_.UsuallyDropped();
    Probes probes;
    for (size_t made = 0; made < count; ++made) {
      const uint32_t row = AnyRow();
      points_.Vector(row).CopyRow(0, values_.data());
      if (damage == Damage::kCopy) Blur();
      if (damage == Damage::kCross) Cross();
      if (damage == Damage::kRuns) {
        OverwriteRuns(damaged);
      } else {
        Scatter(damaged, damage == Damage::kCopy);
      }
      Keep(VectorsView::Of(values_, values_.size()), damage == Damage::kCopy ? Rows() : Rows{row}, probes);
    }
    return probes;
  }

  // Complete queries whose best match is a point with holes, the more the likelier. Such a point sits
  // oddly in the graphs. Its holes are filled from its nearest neighbours.
  Probes MakeMended(size_t count, const Execution& execution) {
    constexpr size_t kDonors = 10;
    std::vector<double> chances(points_.size());
    for (size_t row = 0; row < chances.size(); ++row) {
      chances[row] = std::pow(std::ranges::count(points_.codes().Code(row), CodeMatrix::kHole), 2);
    }
    std::discrete_distribution<uint32_t> incomplete(chances.begin(), chances.end());
    Probes originals;
    for (size_t made = 0; made < count; ++made) {
      const uint32_t row = incomplete(random_);
      Keep(points_.Vector(row), {row}, originals);
    }
    Probes probes;
    for (Search& search : ScanFor(points_, originals, kDonors, execution)) {
      std::ranges::copy(search.query->values(), values_.begin());
      Blur();
      std::vector<float> donor(values_.size());
      for (const Hit& hit : std::move(search.hits).Sorted()) {
        points_.Vector(hit.row).CopyRow(0, donor.data());
        for (size_t i = 0; i < donor.size(); ++i) values_[i] = std::isnan(values_[i]) ? donor[i] : values_[i];
      }
      Keep(VectorsView::Of(values_, values_.size()), {}, probes);
    }
    return probes;
  }

  // Among near copies, a point left out still finds one of its own at once, as a new point would not.
  // These leave out the whole family. There are none if few points have one.
  Probes MakeStrangers(size_t count, const Execution& execution) {
    constexpr size_t kLargestFamily = 100;
    constexpr double kLeap = 3;
    constexpr size_t kProbesPerFamily = 4;
    Probes probes = Make(Damage::kNone, count);
    std::vector<Search> searches = ScanFor(points_, probes, kLargestFamily, execution);
    size_t families = 0;
    for (size_t i = 0; i < probes.size(); ++i) {
      std::vector<Hit> kin = std::move(searches[i].hits).Sorted();
      while (!kin.empty()) {
        const double beyond = kin.back().score.distance;
        kin.pop_back();
        if (!kin.empty() && beyond > kLeap * kin.back().score.distance) break;
      }
      for (const Hit& hit : kin) probes[i].hidden.push_back(hit.row);
      families += kin.empty() ? 0 : 1;
    }
    if (families * kProbesPerFamily < probes.size()) probes.clear();
    return probes;
  }

 private:
  void Keep(VectorsView vector, Rows hidden, Probes& probes) const {
    Query query(vector, 0, distance_);
    if (query.Check().ok()) probes.push_back({std::move(query), std::move(hidden)});
  }

  size_t Below(size_t end) { return std::uniform_int_distribution<size_t>(0, end - 1)(random_); }
  uint32_t AnyRow() { return Below(points_.size()); }

  float Extreme(size_t coordinate, bool high) const {
    return points_.codebook().Decode(high ? UINT8_MAX : 0, coordinate);
  }

  // Moves every coordinate a little, by up to a tenth or so of the usual gap between points.
  void Blur() {
    const uint8_t* a = points_.codes().Row(AnyRow());
    const uint8_t* b = points_.codes().Row(AnyRow());
    double gaps = 0;
    for (size_t i = 0; i < values_.size(); ++i) gaps += std::abs(a[i] - b[i]);
    const double codes = gaps / static_cast<double>(values_.size()) * std::uniform_real_distribution(0.0, 0.2)(random_);
    const Codebook& codebook = points_.codebook();
    std::normal_distribution<double> noise;
    for (size_t i = 0; i < values_.size(); ++i) {
      values_[i] = codebook.Representable(values_[i] + (codes * codebook.RawStep(i) * noise(random_)));
    }
  }

  // Takes half the coordinates from another point, so that not even a duplicate is a close relative.
  void Cross() {
    std::vector<float> other(values_.size());
    points_.Vector(AnyRow()).CopyRow(0, other.data());
    for (size_t i = 0; i < values_.size(); ++i) values_[i] = Below(2) == 0 ? values_[i] : other[i];
  }

  // Bad values are extremes or, if `plausible`, what other points hold there.
  void Scatter(size_t count, bool plausible) {
    std::vector<uint32_t> coordinates(values_.size());
    std::iota(coordinates.begin(), coordinates.end(), 0);
    std::ranges::shuffle(coordinates, random_);
    for (const uint32_t i : std::span(coordinates).first(count)) {
      values_[i] =
          plausible ? points_.codebook().Decode(points_.codes().Row(AnyRow())[i], i) : Extreme(i, Below(2) == 1);
    }
  }

  // One extreme value in evenly spaced runs, as a patch over an image or a dead bank of sensors leaves.
  void OverwriteRuns(size_t count) {
    if (count == 0) return;
    const size_t dimension = values_.size();
    const auto length = static_cast<size_t>(std::ceil(std::sqrt(count)));
    const size_t period = Below(2) == 0 ? length : std::max(length, static_cast<size_t>(std::sqrt(dimension)));
    const auto offset = [&](size_t i) { return std::min((i / length * period) + (i % length), dimension - 1); };
    const size_t start = Below(dimension - offset(count - 1));
    const bool high = Below(2) == 1;
    for (size_t i = 0; i < count; ++i) values_[start + offset(i)] = Extreme(start + offset(i), high);
  }

  const PointSet& points_;
  const ResolvedDistance& distance_;
  std::mt19937_64 random_;
  std::vector<float> values_;
};

}  // namespace

Probes NeighborProbes(const PointSet& points, const ResolvedDistance& distance, size_t count) {
  return ProbeMaker(points, distance).Make(Damage::kNone, count);
}

std::vector<Probes> SelfProbes(const PointSet& points, const ResolvedDistance& distance, size_t limit,
                               const Execution& execution) {
  ProbeMaker maker(points, distance);
  // Fewer probes assure less, which costs a small segment little: its scan is cheap.
  const size_t count = std::clamp<size_t>(points.size() / 64, 80, 250);
  std::vector<Probes> kinds;
  for (const Damage damage : {Damage::kNone, Damage::kScattered, Damage::kRuns, Damage::kCopy, Damage::kCross}) {
    FindTruth(points, kinds.emplace_back(maker.Make(damage, count)), limit, execution);
  }
  if (points.most_holes() > 0)
    FindTruth(points, kinds.emplace_back(maker.MakeMended(count, execution)), limit, execution);
  FindTruth(points, kinds.emplace_back(maker.MakeStrangers(count, execution)), limit, execution);
  std::erase_if(kinds, [](const Probes& kind) { return kind.empty(); });
  return kinds;
}

Probes UserProbes(VectorsView queries, const ResolvedDistance& distance) {
  Probes probes;
  for (size_t row = 0; row < queries.count; ++row) probes.push_back({.query = Query(queries, row, distance)});
  return probes;
}

void FindTruth(const PointSet& points, Probes& probes, size_t limit, const Execution& execution) {
  std::vector<Search> searches = ScanFor(points, probes, limit, execution);
  for (size_t i = 0; i < probes.size(); ++i) {
    for (const Hit& hit : std::move(searches[i].hits).Sorted()) probes[i].truth.push_back(hit.score);
  }
  std::erase_if(probes, [](const Probe& probe) { return probe.truth.empty(); });
}

}  // namespace robustnn
