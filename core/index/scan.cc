#include "core/index/scan.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "core/distance/capped_kernels.h"
#include "core/index/coded_search.h"

namespace robustnn {
namespace {

constexpr size_t kGroup = QueryGroup::kQueries;
// Fewer queries than this would leave most of a group's lanes idle.
constexpr size_t kFewestInGroup = 3;
// A block stays in cache while every query of a pass visits it, and so do the queries.
constexpr size_t kBlockBytes = size_t{64} << 10;
constexpr size_t kMostBlockRows = 512;
constexpr size_t kMostPassQueries = 128;
// Less than this is scanned before another thread could wake.
constexpr size_t kSmallestSliceBytes = size_t{2} << 20;
// Any cap is correct. This one serves until there are hits to take a better one from.
constexpr uint8_t kFirstCap = 48;
constexpr double kCutOverUsualGap = 3;

struct Range {
  size_t first = 0;
  size_t end = 0;
};

// Re-scores a block's survivors, then fits the cap to the hits. Returns whether the cap moved.
bool Settle(CodedSearch& coded, std::vector<Candidate>& survivors) {
  coded.Consider(survivors);
  survivors.clear();
  const TopHits& hits = coded.search().hits;
  if (hits.full()) return coded.AimAt(hits.worst().score.cut);
  if (hits.FallsShort()) return false;
  // Only the radius is known. The largest kept gap of a point there is a few times its usual one.
  const Query& query = *coded.search().query;
  const auto kept = static_cast<double>(query.usable() - query.ignore());
  return coded.AimAt(kCutOverUsualGap * hits.reach() / PowerOf(kept, 1 / query.distance().p));
}

// One pass of several searches over blocks of rows.
class Pass {
 public:
  Pass(const PointSet& points, std::span<Search* const> searches) : codes_(points.codes()) {
    for (Search* search : searches) Settle(coded_.emplace_back(points, *search, kFirstCap), survivors_[0]);
    const auto plain = static_cast<size_t>(
        std::ranges::partition(coded_, [](const CodedSearch& coded) { return coded.capped().term() != Term::kLevel; })
            .begin() -
        coded_.begin());
    const size_t groups = (plain + kGroup - kFewestInGroup) / kGroup;
    groups_.assign(groups, QueryGroup(points.dimension()));
    grouped_ = std::min(groups * kGroup, plain);
    for (size_t i = 0; i < grouped_; ++i) {
      groups_[i / kGroup].SetQuery(i % kGroup, coded_[i].capped());
      groups_[i / kGroup].SetCeiling(i % kGroup, coded_[i].Ceiling());
    }
  }

  void Visit(Range block) {
    for (size_t group = 0; group < groups_.size(); ++group) VisitWithGroup(block, group);
    for (size_t i = grouped_; i < coded_.size(); ++i) VisitAlone(block, coded_[i]);
    for (const CodedSearch& coded : coded_) coded.search().evaluations.capped += block.end - block.first;
  }

  void Finish() {
    for (CodedSearch& coded : coded_) coded.Finish();
  }

 private:
  void VisitWithGroup(Range block, size_t index) {
    QueryGroup& group = groups_[index];
    FilterRows(group, codes_, block.first, block.end, survivors_);
    for (size_t lane = 0; lane < kGroup; ++lane) {
      if (survivors_[lane].empty()) continue;
      CodedSearch& coded = coded_[(index * kGroup) + lane];
      if (Settle(coded, survivors_[lane])) group.SetQuery(lane, coded.capped());
      group.SetCeiling(lane, coded.Ceiling());
    }
  }

  void VisitAlone(Range block, CodedSearch& coded) {
    const std::span<uint32_t> rows(rows_.data(), block.end - block.first);
    std::iota(rows.begin(), rows.end(), block.first);
    CappedSums(coded.capped(), codes_, rows, sums_.data());
    const uint32_t ceiling = coded.Ceiling();
    for (size_t i = 0; i < rows.size(); ++i) {
      if (sums_[i] < ceiling) survivors_[0].push_back({sums_[i], rows[i]});
    }
    if (!survivors_[0].empty()) Settle(coded, survivors_[0]);
  }

  const CodeMatrix& codes_;
  std::vector<CodedSearch> coded_;
  std::vector<QueryGroup> groups_;
  size_t grouped_ = 0;  // The searches before this one are in groups.
  std::array<std::vector<Candidate>, kGroup> survivors_;
  std::array<uint32_t, kMostBlockRows> rows_;
  std::array<uint32_t, kMostBlockRows + kSumsSlack> sums_;
};

size_t DivideUp(size_t count, size_t parts) { return (count + parts - 1) / parts; }

// Scans one of `slices` equal shares of the blocks. They are visited in a scattered order: on data
// sorted towards the query, each row in turn would otherwise be the best so far and be scored exactly.
void ScanSlice(const PointSet& points, std::span<Search* const> searches, size_t slice, size_t slices,
               const Cancellation& cancellation) {
  constexpr size_t kTile = CodeMatrix::kTileRows;
  constexpr double kGoldenRatio = 0.618;
  const size_t rows = std::clamp(kBlockBytes / points.codes().stride() / kTile * kTile, kTile, kMostBlockRows);
  const size_t blocks = DivideUp(points.size(), rows);
  auto leap = static_cast<size_t>(kGoldenRatio * static_cast<double>(blocks));
  while (std::gcd(leap, blocks) != 1) ++leap;

  Pass pass(points, searches);
  for (size_t turn = slice; turn < blocks && !cancellation.Requested(); turn += slices) {
    const size_t first = turn * leap % blocks * rows;
    pass.Visit({first, std::min(first + rows, points.size())});
  }
  pass.Finish();
}

// Splits the rows between threads, for searches too few to split.
void ScanInSlices(const PointSet& points, std::span<Search* const> searches, size_t slices,
                  const Execution& execution) {
  std::vector<std::vector<Search>> partial(slices);
  execution.workers.ForEach(slices, [&](size_t slice) {
    for (const Search* search : searches) {
      partial[slice].push_back({search->query, TopHits(search->hits.limit(), search->hits.reach()), search->hidden});
    }
    ScanSlice(points, Pointers(partial[slice]), slice, slices, execution.cancellation);
  });
  for (const std::vector<Search>& found : partial) {
    for (size_t i = 0; i < searches.size(); ++i) {
      for (const Hit& hit : found[i].hits.unordered()) searches[i]->hits.Offer(hit);
      searches[i]->exact = searches[i]->exact && found[i].exact;
      searches[i]->evaluations += found[i].evaluations;
    }
  }
}

}  // namespace

void Scan(const PointSet& points, std::span<Search* const> searches, const Execution& execution) {
  if (searches.empty()) return;
  const size_t threads = execution.workers.Idle() + 1;
  const size_t slices = std::min(threads, points.codes().MemoryBytes() / kSmallestSliceBytes);
  if (slices > 1 && searches.size() < threads * kGroup && searches.size() <= kMostPassQueries) {
    ScanInSlices(points, searches, slices, execution);
    return;
  }
  const size_t piece = std::min(kMostPassQueries, DivideUp(searches.size(), threads * kGroup) * kGroup);
  execution.workers.ForEachRange(searches.size(), piece, [&](size_t first, size_t end) {
    if (execution.cancellation.Requested()) return;
    ScanSlice(points, searches.subspan(first, end - first), 0, 1, execution.cancellation);
  });
}

}  // namespace robustnn
