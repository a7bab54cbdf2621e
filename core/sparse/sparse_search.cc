#include "core/sparse/sparse_search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <ranges>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/sparse/gain_kernels.h"
#include "core/sparse/inverted_lists.h"

namespace robustnn {
namespace {

constexpr double kSlack = 1e-9;
constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

// The items of a query that a segment has: their places in the query, and their numbers in the segment.
struct Shared {
  Shared(const PointSet& points, std::span<const Rating> ratings) {
    for (uint32_t i = 0; i < ratings.size(); ++i) {
      const uint32_t item = points.ratings().items().Find(HashedId(ratings[i].item));
      if (item == kNoRow) continue;
      coordinates.push_back(i);
      items.push_back(item);
    }
  }

  size_t size() const { return items.size(); }

  std::vector<uint32_t> coordinates;
  std::vector<uint32_t> items;
};

// `out` starts as all NaN.
void Project(const PointSet& points, uint32_t row, const Shared& shared, float* out) {
  const std::span places = ThreadScratch<uint32_t, Shared>(shared.size());
  points.ratings().Locate(row, shared.items, places);
  const std::span values = points.ratings()[row].values;
  const double centre = points.lists().Centre(row);
  for (size_t i = 0; i < shared.size(); ++i) {
    if (places[i] != kNoRow) out[shared.coordinates[i]] = Centred(values[places[i]], centre);
  }
}

// The capped bound with the cut at the missing gap, in units of that gap's term. A point that shared nothing
// would have the bound `base_`, and each item that it shares gains it the amount by which the item's capped term
// falls short of a missing one's. Gains are rounded up to whole steps, and are at least one, so a sum of 0 means
// that nothing is shared. Where there is no such cut, each gain is 1 and a sum is the overlap.
class GainBound {
 public:
  GainBound(const InvertedLists& lists, const Shared& shared, const Query& query)
      : query_(query), cut_(query.distance().missing_gap.value_or(0)), capped_(cut_ > 0 && cut_ < kInfinity) {
    base_ = -query.droppable();
    for (size_t i = 0; i < query.values().size(); ++i) base_ += query.Weight(i) > 0 ? MissingTerm(i) : 0;
    if (capped_) steps_ = std::min<size_t>(UINT8_MAX, UINT16_MAX / std::max<size_t>(shared.size(), 1));
    for (size_t i = 0; i < shared.size(); ++i) {
      const uint32_t coordinate = shared.coordinates[i];
      if (query.Weight(coordinate) == 0) continue;
      Gains& gains = terms_.emplace_back(InvertedLists::Term{.item = shared.items[i]}).gains;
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
        shared_(points, ratings),
        bound_(points.lists(), shared_, *search.query),
        sums_(ThreadScratch<uint16_t, struct GainSums>(points.lists().padded_rows())),
        peaks_(sums_.size() / kColumnBlockRows),
        dimension_(ratings.size()) {}

  void Run(const Cancellation& cancellation) {
    if (bound_.terms().empty()) return;
    points_.lists().Sum(bound_.terms(), sums_);
    FindPeaks(sums_, peaks_.data());
    search_.evaluations.capped += points_.size();
    uint32_t ceiling = UINT16_MAX + 1;
    for (size_t wanted = search_.hits.limit(); Floor() < ceiling && !cancellation.Requested(); wanted *= 8) {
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

  std::vector<uint32_t> RowsBetween(uint32_t floor, uint32_t ceiling) const {
    std::vector<uint32_t> rows;
    std::array<uint32_t, kColumnBlockRows> found;
    for (size_t block = 0; block < peaks_.size(); ++block) {
      if (peaks_[block] < floor) continue;
      size_t count = 0;
      for (uint32_t row = block * kColumnBlockRows; row < (block + 1) * kColumnBlockRows; ++row) {
        found[count] = row;
        count += sums_[row] - floor < ceiling - floor ? 1 : 0;
      }
      std::ranges::copy_if(std::span(found).first(count), std::back_inserter(rows),
                           [&](uint32_t row) { return search_.Admits(row); });
    }
    return rows;
  }

  // The inverted lists have just been read, so they are the quicker source of values if they hold them exactly.
  std::span<const float> ValuesOf(std::span<const uint32_t> rows) const {
    const std::span values = ThreadScratch<float, SparseSearch>(rows.size() * dimension_);
    std::ranges::fill(values, kMissing);
    if (points_.lists().lossless()) {
      for (size_t i = 0; i < shared_.size(); ++i) {
        points_.lists().Gather(shared_.items[i], rows, &values[shared_.coordinates[i]], dimension_);
      }
    } else {
      for (size_t i = 0; i < rows.size(); ++i) Project(points_, rows[i], shared_, &values[i * dimension_]);
    }
    return values;
  }

  void Score(std::span<const uint32_t> rows, const Cancellation& cancellation) {
    constexpr size_t kMostValues = size_t{1} << 17;
    constexpr size_t kRowsAhead = 16;
    while (!rows.empty() && !cancellation.Requested()) {
      const std::span piece = rows.first(std::min(rows.size(), 1 + (kMostValues / dimension_)));
      rows = rows.subspan(piece.size());
      const std::span values = ValuesOf(piece);
      uint32_t floor = Floor();
      // Thousands of users may have rated a visitor's few items alike, and each such pattern is scored once.
      absl::flat_hash_map<std::string_view, robustnn::Score> known;
      for (size_t i = 0; i < piece.size(); ++i) {
        points_.ratings().PrefetchPlace(piece[std::min(i + kRowsAhead, piece.size() - 1)]);
        if (sums_[piece[i]] < floor) continue;
        const float* point = &values[i * dimension_];
        const auto [entry, is_new] =
            known.try_emplace({reinterpret_cast<const char*>(point), dimension_ * sizeof(float)});
        if (is_new && cancellation.Requested()) return;
        if (is_new) entry->second = search_.query->ScoreOf(point, {search_.hits.reach()});
        search_.evaluations.exact += is_new ? 1 : 0;
        if (search_.wants_unseen && points_.ratings()[piece[i]].items.size() == entry->second.overlap) continue;
        if (search_.Keep({entry->second, &points_, piece[i]})) floor = Floor();
      }
    }
  }

  const PointSet& points_;
  Search& search_;
  const Shared shared_;
  const GainBound bound_;
  const std::span<uint16_t> sums_;
  std::vector<uint16_t> peaks_;
  const size_t dimension_;
};

}  // namespace

void SearchRatings(const PointSet& points, std::span<const Rating> ratings, Search& search,
                   const Cancellation& cancellation) {
  SparseSearch(points, ratings, search).Run(cancellation);
}

void ProjectRatings(const PointSet& points, uint32_t row, std::span<const Rating> ratings, float* out) {
  std::fill_n(out, ratings.size(), kMissing);
  Project(points, row, Shared(points, ratings), out);
}

}  // namespace robustnn
