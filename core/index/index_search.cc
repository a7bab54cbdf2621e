#include "core/index/index_search.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/index/coded_search.h"
#include "core/index/walker.h"

namespace robustnn {
namespace {

// Points that one embedding cannot tell apart are all scored in full, up to this many.
constexpr size_t kEmbeddingTwins = 64;
// The walk's cap, as a multiple of the largest kept gap of an early result. Later ones have smaller gaps.
constexpr double kWalkCapFactor = 0.9;
// Its least share of the build cap. Under a tiny cap all gaps look alike, and a near copy no better than the rest.
constexpr double kLeastWalkCap = 0.25;
// The scan gets through at least this many rows in the time that a walk takes for one.
constexpr size_t kScannedPerWalked = 3;

// A search that may stop between embeddings takes this many at a time, which costs little more than one.
constexpr size_t kStoppingRound = 2;
constexpr size_t kFirstWidth = 4;
// More walks than this at once would overlap no more waits.
constexpr size_t kMostTogether = 8;

// What one embedding found.
struct Finds {
  std::vector<uint32_t> rows;
  uint64_t evaluations = 0;
};

// Memory that a thread reuses from one search to the next.
struct Scratch {
  Walker walker;
  std::vector<Finds> finds;
  std::vector<Candidate> candidates;
};

class IndexSearch {
 public:
  IndexSearch(const PointSet& points, const SegmentIndex& index, const Effort& effort, Search& search,
              const Execution& execution, Scratch& scratch)
      : points_(points),
        index_(index),
        effort_(effort),
        execution_(execution),
        coded_(points, points.coding(), search, index.cap, execution.cancellation),
        limit_(std::min(search.hits.limit(), points.size())),
        walker_(scratch.walker),
        finds_(scratch.finds),
        candidates_(scratch.candidates) {
    // Without a walk, the beam only gathers what the embeddings found.
    const size_t width = effort.walk_width > 0 ? effort.walk_width : (2 * limit_) + 8;
    walker_.Start(index.whole, points.codes(), coded_.capped(),
                  {.width = std::max(width, limit_), .anchor = limit_, .margin = effort.walk_margin}, search.hidden,
                  search.mask);
  }

  ~IndexSearch() { coded_.search().evaluations.capped += walker_.evaluations(); }

  // Returns whether the stop distance was reached.
  // A search that may stop first tries narrow walks, which find most copies.
  bool FanOut() {
    const size_t width = effort_.embedding_width;
    return (effort_.stop_distance && width >= 4 * kFirstWidth && FanOut(kFirstWidth)) || FanOut(width);
  }

  bool FanOut(size_t width) {
    const size_t count = std::min<size_t>(effort_.embeddings, index_.embeddings.size());
    const bool one_by_one = effort_.stop_distance && effort_.embeddings != Effort::kAllEmbeddings;
    const size_t round = one_by_one ? std::min(kStoppingRound, count) : count;
    if (finds_.size() < round) finds_.resize(round);
    for (size_t first = 0; first < count; first += round) {
      const size_t now = std::min(round, count - first);
      const size_t threads = one_by_one ? 1 : execution_.workers.Idle() + 1;
      execution_.workers.ForEachRange(
          now, std::min(kMostTogether, (now + threads - 1) / threads), [&](size_t from, size_t end) {
            SearchEmbeddings(std::span(index_.embeddings).subspan(first + from, end - from), width, &finds_[from]);
          });
      for (size_t i = 0; i < now; ++i) {
        walker_.Seed(finds_[i].rows);
        coded_.search().evaluations.embedding += finds_[i].evaluations;
      }
      if (NearEnough()) return true;
    }
    return false;
  }

  // Returns false if the walk spread so far that the scan is the better way on.
  bool Walk() {
    walker_.Descend();
    walker_.Walk(execution_.cancellation, {.depth = 1});
    // Under a mask, the first candidates may be some steps away.
    for (size_t depth = 2; walker_.beam().size() == 0; depth *= 2) {
      if (depth > points_.size() || !walker_.Walk(execution_.cancellation, {.depth = depth})) return false;
    }
    // The cap suits a middling result rather than the best, which may be a near copy with tiny gaps.
    const uint32_t middling = walker_.beam()[std::min(walker_.beam().size() - 1, (limit_ - 1) / 2)].row;
    const double least = kLeastWalkCap * index_.cap * coded_.query().step();
    const double cut = coded_.search().ScoreOf(points_, middling).cut;
    if (cut < kInfinity && coded_.AimAt(std::max(least, kWalkCapFactor * cut))) walker_.Refresh();
    const size_t scanned = CountAllowed(coded_.search().mask, points_.size());
    return walker_.Walk(execution_.cancellation,
                        {.evaluations = effort_.walk_margin > 0 ? scanned / kScannedPerWalked : SIZE_MAX});
  }

  // Returns false, having offered nothing, if the candidates were too few or cannot be trusted.
  bool Rescore() {
    const Beam& beam = walker_.beam();
    // Rows with equal lossy codes may still differ, so none of them can be left out.
    const bool lossless = points_.codebook().lossless();
    walker_.Collect(beam.size(), lossless ? limit_ + beam.size() : SIZE_MAX, candidates_);
    if (candidates_.size() < limit_) return false;
    TopHits& hits = coded_.search().hits;
    TopHits before = hits;
    coded_.Consider(candidates_);
    coded_.Finish();
    const bool trusted = lossless || beam.size() <= limit_ ||
                         coded_.query().SetsApart(beam[beam.size() - 1].row, hits.full() ? hits.reach() : 0);
    if (trusted && !hits.FallsShort()) return true;
    hits = std::move(before);
    return false;
  }

 private:
  // Runs on any thread.
  void SearchEmbeddings(std::span<const Embedding> embeddings, size_t width, Finds* finds) const {
    thread_local std::array<CappedQuery, kMostTogether> queries;
    thread_local std::array<Walker, kMostTogether> walkers;
    thread_local std::vector<Candidate> found;
    for (size_t i = 0; i < embeddings.size(); ++i) {
      ProjectQuery(embeddings[i].coordinates, queries[i]);
      walkers[i].Start(embeddings[i].graph, embeddings[i].codes, queries[i], {.width = width}, coded_.search().hidden);
    }
    Walker::SearchTogether(std::span(walkers).first(embeddings.size()), execution_.cancellation);
    for (size_t i = 0; i < embeddings.size(); ++i) {
      walkers[i].Collect(width, kEmbeddingTwins + width, found);
      finds[i].rows.resize(found.size());
      std::ranges::transform(found, finds[i].rows.begin(), &Candidate::row);
      finds[i].evaluations = walkers[i].evaluations();
    }
  }

  void ProjectQuery(std::span<const uint32_t> coordinates, CappedQuery& projected) const {
    std::array<uint8_t, CodeMatrix::kNarrowStride> code;
    Project(coded_.capped().center(), coordinates, code.data());
    projected.Assign(std::span(code).first(coordinates.size()), index_.p, index_.cap);
    const Query& query = *coded_.search().query;
    for (size_t i = 0; !query.unweighted() && i < coordinates.size(); ++i) {
      if (query.Weight(coordinates[i]) == 0) projected.LowerCap(i, 0);
    }
  }

  // Whether the best `limit` candidates all lie within the stop distance.
  bool NearEnough() {
    if (!effort_.stop_distance) return false;
    walker_.Collect(limit_, limit_, candidates_);
    if (candidates_.size() < limit_) return false;
    // The last is the likeliest to be too far.
    for (size_t rank = limit_; rank-- > 0;) {
      const double stop = *effort_.stop_distance;
      if (coded_.search().ScoreOf(points_, candidates_[rank].row, {stop}).distance > stop) return false;
    }
    return true;
  }

  const PointSet& points_;
  const SegmentIndex& index_;
  const Effort& effort_;
  const Execution& execution_;
  CodedSearch coded_;
  const size_t limit_;
  Walker& walker_;
  std::vector<Finds>& finds_;
  std::vector<Candidate>& candidates_;
};

}  // namespace

bool SearchIndex(const PointSet& points, const SegmentIndex& index, const Plan& plan, Search& search,
                 const Execution& execution) {
  thread_local Scratch scratch;
  const Effort& effort = plan.effort.value();  // NOLINT(bugprone-unchecked-optional-access): a precondition.
  if (search.query->missing() > plan.most_missing) return false;
  IndexSearch indexed(points, index, effort, search, execution, scratch);
  if (!indexed.FanOut()) {
    // What the embeddings would have stopped at may be excluded, and they are poor at finding the next best.
    const bool unsettled = search.mask != nullptr && effort.stop_distance && effort.walk_width == 0;
    if (plan.scan || unsettled || (effort.walk_width > 0 && !indexed.Walk())) return false;
  }
  return indexed.Rescore();
}

}  // namespace robustnn
