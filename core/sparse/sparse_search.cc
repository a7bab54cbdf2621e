#include "core/sparse/sparse_search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <ranges>
#include <vector>

#include "core/distance/capped_kernels.h"
#include "core/sparse/gain_kernels.h"
#include "core/sparse/inverted_lists.h"

namespace robustnn {
namespace {

constexpr double kSlack = 1e-9;

// An item of the query that the segment has. Both numbers ascend from one to the next.
struct Shared {
  uint32_t coordinate = 0;
  uint32_t item = 0;
};

std::vector<Shared> SharedItems(const PointSet& points, std::span<const Rating> ratings) {
  std::vector<Shared> shared;
  shared.reserve(ratings.size());
  for (uint32_t i = 0; i < ratings.size(); ++i) {
    const uint32_t item = points.ratings().items().Find(HashedId(ratings[i].item));
    if (item != kNoRow) shared.push_back({i, item});
  }
  return shared;
}

// Finds the shared items among those of a row. All the binary searches advance together and without branches,
// so their waits for memory overlap.
void Project(const PointSet& points, uint32_t row, std::span<const Shared> shared, std::span<float> out) {
  std::ranges::fill(out, std::numeric_limits<float>::quiet_NaN());
  const auto [items, values] = points.ratings()[row];
  if (items.empty()) return;
  const std::span places = ThreadScratch<uint32_t, Shared>(shared.size());
  std::ranges::fill(places, 0);
  for (size_t span = items.size(); span > 1; span -= span / 2) {
    const auto half = static_cast<uint32_t>(span / 2);
    for (size_t i = 0; i < shared.size(); ++i) {
      places[i] += half * static_cast<uint32_t>(items[places[i] + half] <= shared[i].item);
    }
  }
  const double centre = points.lists().Centre(row);
  for (size_t i = 0; i < shared.size(); ++i) {
    if (items[places[i]] == shared[i].item) out[shared[i].coordinate] = Centred(values[places[i]], centre);
  }
}

// The capped bound with the cut at the missing gap, in units of that gap's term. A point that shared nothing
// would have the bound `base_`, and each item that it shares gains it the amount by which the item's capped term
// falls short of a missing one's. Gains are rounded up to whole steps, and are at least one, so a sum of 0 means
// that nothing is shared. Where there is no such cut, each gain is 1 and a sum is the overlap.
class GainBound {
 public:
  GainBound(const InvertedLists& lists, std::span<const Shared> shared, const Query& query)
      : query_(query), cut_(query.distance().missing_gap.value_or(0)), capped_(cut_ > 0 && cut_ < kInfinity) {
    base_ = -query.droppable();
    for (size_t i = 0; i < query.values().size(); ++i) base_ += query.Weight(i) > 0 ? MissingTerm(i) : 0;
    if (capped_) steps_ = std::min<size_t>(UINT8_MAX, UINT16_MAX / std::max<size_t>(shared.size(), 1));
    for (const auto [coordinate, item] : shared) {
      if (query.Weight(coordinate) == 0) continue;
      Gains& gains = terms_.emplace_back(InvertedLists::Term{.item = item}).gains;
      for (size_t code = 1; code < gains.size(); ++code) gains[code] = Gain(coordinate, lists.ranges()[code]);
    }
  }

  std::span<const InvertedLists::Term> terms() const { return terms_; }

  // A row within `reach` has at least this sum.
  uint32_t Floor(double reach) const {
    if (!capped_) return LeastOverlap();
    const double gain = (base_ * (1 - kSlack)) - (PowerOf(reach / cut_, query_.distance().p) * (1 + kSlack)) - kSlack;
    return static_cast<uint32_t>(std::clamp<double>(std::ceil(gain * steps_), 1, UINT16_MAX + 1));
  }

 private:
  double MissingTerm(size_t coordinate) const {
    const Costs* costs = query_.distance().costs.get();
    return costs != nullptr ? std::min(costs->caps()[coordinate], 1.0) : 1;
  }

  uint8_t Gain(size_t coordinate, InvertedLists::Range range) const {
    if (!capped_ || range.low > range.high) return 1;
    const double value = query_.values()[coordinate];
    const double gap = query_.Weight(coordinate) * std::max({range.low - value, value - range.high, 0.0});
    const double gain = MissingTerm(coordinate) - PowerOf(gap / cut_, query_.distance().p);
    return static_cast<uint8_t>(std::max(std::ceil(gain * steps_), 1.0));
  }

  uint32_t LeastOverlap() const {
    const size_t usable = query_.usable();
    if (cut_ == kInfinity && !query_.distance().costs) return usable - query_.ignore();
    const auto overlaps = std::views::iota(size_t{1}, usable);
    return *std::ranges::partition_point(overlaps,
                                         [&](size_t kept) { return query_.Scale(usable - kept) == kInfinity; });
  }

  const Query& query_;
  double cut_;
  bool capped_;
  double base_ = 0;
  uint32_t steps_ = 1;
  std::vector<InvertedLists::Term> terms_;
};

// Scores rows from the largest sum down, in rounds, until the bound rules out the rest.
class SparseSearch {
 public:
  SparseSearch(const PointSet& points, std::span<const Rating> ratings, Search& search)
      : points_(points),
        search_(search),
        shared_(SharedItems(points, ratings)),
        bound_(points.lists(), shared_, *search.query),
        sums_(ThreadScratch<uint16_t, struct GainSums>(points.lists().padded_rows())),
        peaks_(sums_.size() / kColumnBlockRows),
        values_(ratings.size()) {}

  void Run(const Cancellation& cancellation) {
    if (bound_.terms().empty()) return;
    points_.lists().Sum(bound_.terms(), sums_);
    FindPeaks(sums_, peaks_.data());
    search_.evaluations.capped += points_.size();
    uint32_t ceiling = UINT16_MAX + 1;
    for (size_t wanted = 2 * search_.hits.limit(); Floor() < ceiling && !cancellation.Requested(); wanted *= 4) {
      const uint32_t floor = std::clamp(LeastOfTopPeaks(wanted), Floor(), ceiling);
      Score(RowsBetween(floor, ceiling), cancellation);
      ceiling = floor;
    }
  }

 private:
  uint32_t Floor() const { return bound_.Floor(search_.hits.reach()); }

  uint32_t LeastOfTopPeaks(size_t count) const {
    if (count >= peaks_.size()) return 0;
    std::vector<uint16_t> peaks = peaks_;
    std::ranges::nth_element(peaks, peaks.begin() + static_cast<ptrdiff_t>(count), std::greater());
    return peaks[count];
  }

  // Largest sum first.
  std::vector<Candidate> RowsBetween(uint32_t floor, uint32_t ceiling) const {
    std::vector<Candidate> rows;
    for (size_t block = 0; block < peaks_.size(); ++block) {
      for (uint32_t row = block * kColumnBlockRows; peaks_[block] >= floor && row < (block + 1) * kColumnBlockRows;
           ++row) {
        if (sums_[row] >= floor && sums_[row] < ceiling && search_.Admits(row)) rows.push_back({sums_[row], row});
      }
    }
    if (!std::ranges::is_sorted(rows, std::greater(), &Candidate::sum)) {
      std::ranges::sort(rows, std::greater(), &Candidate::sum);
    }
    return rows;
  }

  void Score(std::span<const Candidate> rows, const Cancellation& cancellation) {
    uint32_t floor = Floor();
    for (const auto [sum, row] : rows) {
      if (sum < floor) return;
      // Thousands of users may agree in full with a visitor's few ratings, and then the id alone decides.
      const TopHits& hits = search_.hits;
      if (hits.full() && hits.worst() < Hit{{.distance = 0, .untrimmed = 0}, &points_, row}) continue;
      if (cancellation.Requested()) return;
      Project(points_, row, shared_, values_);
      ++search_.evaluations.exact;
      if (search_.Keep({search_.query->ScoreOf(values_.data(), {hits.reach()}), &points_, row})) floor = Floor();
    }
  }

  const PointSet& points_;
  Search& search_;
  const std::vector<Shared> shared_;
  const GainBound bound_;
  const std::span<uint16_t> sums_;
  std::vector<uint16_t> peaks_;
  std::vector<float> values_;
};

}  // namespace

void SearchRatings(const PointSet& points, std::span<const Rating> ratings, Search& search,
                   const Cancellation& cancellation) {
  SparseSearch(points, ratings, search).Run(cancellation);
}

void ProjectRatings(const PointSet& points, uint32_t row, std::span<const Rating> ratings, float* out) {
  Project(points, row, SharedItems(points, ratings), {out, ratings.size()});
}

}  // namespace robustnn
