#include "core/index/scan.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include "core/distance/capped_kernels.h"
#include "core/index/block_order.h"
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
// After a first block and this many rows for each hit, a useful bound rules out most rows.
constexpr size_t kTrialRowsPerHit = 48;

// Above this share, it is quicker to sum every row and to drop the excluded survivors than to pick rows out.
constexpr double kDenseShare = 0.5;

bool IsSparse(const RowMask* mask) { return mask != nullptr && mask->share() <= kDenseShare; }

size_t BlockRows(const CodeMatrix& codes) {
  constexpr size_t kTile = CodeMatrix::kTileRows;
  return std::clamp(kBlockBytes / codes.stride() / kTile * kTile, kTile, kMostBlockRows);
}

// Re-scores a block's survivors, then fits the cap to the hits. Returns whether the cap moved.
bool Settle(CodedSearch& coded, std::vector<Candidate>& survivors) {
  if (const RowMask* mask = coded.search().mask) {
    std::erase_if(survivors, [&](Candidate survivor) { return !Allows(mask, survivor.row); });
  }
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
  Pass(const PointSet& points, const Coding& coding, std::span<Search* const> searches,
       const Cancellation& cancellation)
      : codes_(coding.codes), mask_(searches[0]->mask) {
    for (Search* search : searches)
      Settle(coded_.emplace_back(points, coding, *search, kFirstCap, cancellation), survivors_[0]);
    const auto plain = static_cast<size_t>(
        std::ranges::partition(coded_, [](const CodedSearch& coded) { return coded.capped().term() != Term::kLevel; })
            .begin() -
        coded_.begin());
    const size_t groups = (plain + kGroup - kFewestInGroup) / kGroup;
    groups_.assign(groups, QueryGroup(points.dimension()));
    if (IsSparse(mask_) && groups > 0) gathered_ = CodeMatrix(BlockRows(codes_), codes_.dimension());
    grouped_ = std::min(groups * kGroup, plain);
    for (size_t i = 0; i < grouped_; ++i) {
      groups_[i / kGroup].SetQuery(i % kGroup, coded_[i].capped());
      groups_[i / kGroup].SetCeiling(i % kGroup, coded_[i].Ceiling());
    }
  }

  void Visit(RowRun block) {
    if (!IsSparse(mask_)) {
      VisitRun(block);
      return;
    }
    const size_t most = BlockRows(codes_);
    size_t count = 0;
    mask_->allowed().ForEach(block.first, block.end, [&](uint32_t row) {
      rows_[count++] = row;
      if (count == most) VisitRows(std::exchange(count, 0));
    });
    if (count > 0) VisitRows(count);
  }

  // The searches by the coding that suits them, judging by the rows so far. A bound that lets over `too_many`
  // through while the hits keep gaps beyond the coded range is blind to spikes, and needs wider codes.
  std::map<const Coding*, std::vector<Search*>> ByCoding(const PointSet& points, size_t too_many) const {
    std::map<const Coding*, std::vector<Search*>> searches;
    for (const CodedSearch& coded : coded_) {
      const TopHits& hits = coded.search().hits;
      const bool blind = hits.full() && coded.survivors() > too_many && !coded.search().is_probe;
      searches[&points.CodingFor(blind ? hits.worst().score.cut / coded.query().step() : 0)].push_back(&coded.search());
    }
    return searches;
  }

  void Finish() {
    for (CodedSearch& coded : coded_) coded.Finish();
  }

 private:
  void VisitRun(RowRun rows) {
    for (size_t group = 0; group < groups_.size(); ++group) {
      FilterRows(groups_[group], codes_, rows.first, rows.end, survivors_);
      SettleGroup(group);
    }
    for (CodedSearch& coded : std::span(coded_).subspan(grouped_)) {
      FilterRows(coded.capped(), codes_, rows, coded.Ceiling(), survivors_[0]);
      if (!survivors_[0].empty()) Settle(coded, survivors_[0]);
    }
    Count(rows.size());
  }

  // The first `count` of `rows_`.
  void VisitRows(size_t count) {
    const std::span rows(rows_.data(), count);
    // Groups read rows that lie together.
    for (size_t i = 0; i < count && !groups_.empty(); ++i) {
      std::memcpy(gathered_.Row(i), codes_.Row(rows[i]), codes_.stride());
    }
    for (size_t group = 0; group < groups_.size(); ++group) {
      FilterRows(groups_[group], gathered_, 0, count, survivors_);
      for (Candidate& survivor : std::views::join(survivors_)) survivor.row = rows[survivor.row];
      SettleGroup(group);
    }
    for (CodedSearch& coded : std::span(coded_).subspan(grouped_)) VisitAlone(rows, coded);
    Count(count);
  }

  void Count(size_t rows) {
    for (const CodedSearch& coded : coded_) coded.search().evaluations.capped += rows;
  }

  void SettleGroup(size_t index) {
    QueryGroup& group = groups_[index];
    for (size_t lane = 0; lane < kGroup; ++lane) {
      if (survivors_[lane].empty()) continue;
      CodedSearch& coded = coded_[(index * kGroup) + lane];
      if (Settle(coded, survivors_[lane])) group.SetQuery(lane, coded.capped());
      group.SetCeiling(lane, coded.Ceiling());
    }
  }

  void VisitAlone(std::span<const uint32_t> rows, CodedSearch& coded) {
    CappedSums(coded.capped(), codes_, rows, sums_.data());
    const uint32_t ceiling = coded.Ceiling();
    for (size_t i = 0; i < rows.size(); ++i) {
      if (sums_[i] < ceiling) survivors_[0].push_back({sums_[i], rows[i]});
    }
    if (!survivors_[0].empty()) Settle(coded, survivors_[0]);
  }

  const CodeMatrix& codes_;
  const RowMask* mask_;
  CodeMatrix gathered_;
  std::vector<CodedSearch> coded_;
  std::vector<QueryGroup> groups_;
  size_t grouped_ = 0;  // The searches before this one are in groups.
  std::array<std::vector<Candidate>, kGroup> survivors_;
  std::array<uint32_t, kMostBlockRows> rows_;
  std::array<uint32_t, kMostBlockRows + kSumsSlack> sums_;
};

size_t DivideUp(size_t count, size_t parts) { return (count + parts - 1) / parts; }

// Scans one of `slices` equal shares of the blocks.
void ScanSlice(const PointSet& points, std::span<Search* const> searches, size_t slice, size_t slices,
               const Cancellation& cancellation) {
  const size_t rows = BlockRows(points.codes());
  // A block reaches far enough to hold about that many allowed rows.
  const size_t reach = rows * (points.size() / CountAllowed(searches[0]->mask, points.size()));
  const size_t blocks = DivideUp(points.size(), reach);
  const BlockOrder order(blocks);
  const auto run = [&](Pass& pass, size_t from, size_t to) {
    for (size_t turn = from; turn < to && !cancellation.Requested(); ++turn) {
      const size_t first = order[turn] * reach;
      pass.Visit({first, std::min(first + reach, points.size())});
    }
  };
  Pass pass(points, points.coding(), searches, cancellation);
  const size_t first_turn = blocks * slice / slices;
  const size_t end_turn = blocks * (slice + 1) / slices;
  const size_t trial_blocks = 1 + DivideUp(kTrialRowsPerHit * searches[0]->hits.limit(), rows);
  const size_t next_turn = first_turn + trial_blocks;
  run(pass, first_turn, std::min(next_turn, end_turn));
  const bool much_left = next_turn + trial_blocks < end_turn;
  const auto suited = pass.ByCoding(points, much_left ? (trial_blocks + 1) * rows / 2 : SIZE_MAX);
  const bool go_on = suited.size() == 1 && suited.contains(&points.coding());
  if (go_on) run(pass, next_turn, end_turn);
  pass.Finish();
  if (go_on) return;
  for (const auto& [coding, some] : suited) {
    Pass rest(points, *coding, some, cancellation);
    run(rest, next_turn, end_turn);
    rest.Finish();
  }
}

// Splits the rows between threads, for searches too few to split.
void ScanInSlices(const PointSet& points, std::span<Search* const> searches, size_t slices,
                  const Execution& execution) {
  std::vector<std::vector<Search>> partial(slices);
  execution.workers.ForEach(slices, [&](size_t slice) {
    for (const Search* search : searches) {
      partial[slice].push_back({search->query, TopHits(search->hits.limit(), search->hits.reach()), search->hidden,
                                search->is_probe, search->mask});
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
  const size_t rows = searches.empty() ? 0 : CountAllowed(searches[0]->mask, points.size());
  if (rows == 0) return;
  const size_t threads = execution.workers.Idle() + 1;
  const size_t slices = std::min(threads, rows * points.codes().stride() / kSmallestSliceBytes);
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
