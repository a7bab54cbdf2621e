#include "core/index/guaranteed_index.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <utility>

#include "core/distance/gap_kernels.h"
#include "core/index/embedding.h"
#include "core/index/hnswlib.h"
#include "core/index/twins.h"

namespace robustnn {
namespace {

constexpr size_t kLinks = 16;
constexpr size_t kConstructionWidth = 64;

// The Lp distance in the coordinates of one sample, as hnswlib wants it.
class SampledSpace : public hnswlib::SpaceInterface<double> {
 public:
  // Takes coordinate i a Poisson(rounds * share) number of times, and scales its term by that count
  // over its share. One that no budget can drop is always taken, scaled by `rounds`.
  SampledSpace(const ResolvedDistance& distance, size_t dimension, double rounds, std::mt19937_64 random)
      : p_(distance.p) {
    const std::vector<double> shares = BudgetShares(distance, dimension);
    for (uint32_t i = 0; i < dimension; ++i) {
      if (shares[i] == 0) continue;
      const double times = shares[i] > 1 ? rounds : std::poisson_distribution(rounds * shares[i])(random) / shares[i];
      if (times == 0) continue;
      coordinates_.push_back(i);
      scales_.push_back(distance.Weight(i) * std::pow(times, 1 / p_));
    }
    scales_.resize(PaddedGaps(std::max<size_t>(scales_.size(), 1)));
  }

  size_t width() const { return scales_.size(); }

  // Writes width() floats over zeros.
  void Project(VectorsView vector, uint8_t* out) const {
    const std::span values = ThreadScratch<float, struct Unprojected>(vector.dimension);
    vector.CopyRow(0, values.data());
    for (size_t i = 0; i < coordinates_.size(); ++i) {
      std::memcpy(out + (i * sizeof(float)), &values[coordinates_[i]], sizeof(float));
    }
  }

  // Counts the distances computed on the calling thread.
  static uint64_t& Evaluated() {
    thread_local uint64_t count = 0;
    return count;
  }

  size_t get_data_size() override { return width() * sizeof(float); }
  hnswlib::DISTFUNC<double> get_dist_func() override { return Distance; }
  void* get_dist_func_param() override { return this; }

 private:
  // A missing value is an infinitely wrong one.
  static double Distance(const void* a, const void* b, const void* self) {
    const auto& space = *static_cast<const SampledSpace*>(self);
    const std::span gaps = ThreadScratch<double, struct SampledGaps>(space.width());
    FindGaps(static_cast<const float*>(a), space.scales_.data(), {static_cast<const float*>(b), gaps.size()}, kInfinity,
             gaps);
    ++Evaluated();
    return std::min(NormBelow(gaps, FindCut(gaps, nullptr, 0), 0, space.p_), std::numeric_limits<double>::max());
  }

  double p_;
  std::vector<uint32_t> coordinates_;
  PageVector<double> scales_;
};

CodeMatrix ProjectAll(const PointSet& points, const SampledSpace& space) {
  CodeMatrix rows(points.size(), space.width() * sizeof(float));
  for (size_t row = 0; row < points.size(); ++row) space.Project(points.Vector(row), rows.Row(row));
  return rows;
}

}  // namespace

class GuaranteedIndex::FloatEmbedding {
 public:
  FloatEmbedding(SampledSpace space, const CodeMatrix& rows, const Cancellation& cancellation)
      : space_(std::move(space)), twins_(rows), graph_(&space_, rows.rows(), kLinks, kConstructionWidth) {
    for (uint32_t row = 0; row < rows.rows() && !cancellation.Requested(); ++row) {
      if (twins_.First(row) == row) graph_.addPoint(rows.Row(row), row);
    }
    graph_.setEf(1);
    // Only inserts use these, and the locks alone take megabytes.
    std::vector<std::mutex>().swap(graph_.link_list_update_locks_);
    std::vector<std::mutex>().swap(graph_.link_list_locks_);
    decltype(graph_.label_lookup_)().swap(graph_.label_lookup_);
  }

  size_t MemoryBytes() const {
    return static_cast<size_t>(static_cast<double>(graph_.max_elements_) *
                               BytesPerPoint(static_cast<double>(space_.width())));
  }

  // Returns the distances computed.
  uint64_t Nearest(const Query& query, size_t width, size_t count, std::vector<uint32_t>& rows) const {
    PageVector<uint8_t> projected(space_.width() * sizeof(float));
    space_.Project(VectorsView::Of(query.values(), query.values().size()), projected.data());
    const uint64_t before = SampledSpace::Evaluated();
    for (const auto& [distance, first] : graph_.searchKnnCloserFirst(projected.data(), std::max(width, count))) {
      for (uint32_t row = first; row != kNoRow && rows.size() < count; row = twins_.Next(row)) rows.push_back(row);
    }
    return SampledSpace::Evaluated() - before;
  }

 private:
  SampledSpace space_;
  Twins twins_;
  hnswlib::HierarchicalNSW<double> graph_;
};

GuaranteedIndex::GuaranteedIndex(const PointSet& points, const ResolvedDistance& distance, const Settings& settings,
                                 const Execution& execution, BuildProgress& progress)
    : embeddings_(settings.embeddings) {
  progress.Start(settings.embeddings);
  const double rounds = settings.delta * std::log(points.size());
  execution.workers.ForEach(embeddings_.size(), [&](size_t i) {
    if (execution.cancellation.Requested()) return;
    std::seed_seq seeds{settings.seed, uint64_t{i}};
    SampledSpace space(distance, points.dimension(), rounds, std::mt19937_64(seeds));
    const CodeMatrix rows = ProjectAll(points, space);
    embeddings_[i] = std::make_unique<FloatEmbedding>(std::move(space), rows, execution.cancellation);
    progress.Advance(1);
  });
}

GuaranteedIndex::~GuaranteedIndex() = default;

// The floats, the bottom links and the label, and about 32 bytes of levels, marks and twins.
double GuaranteedIndex::BytesPerPoint(double width) {
  return (sizeof(float) * 8 * std::ceil(std::max(width, 1.0) / 8)) + (sizeof(uint32_t) * ((2 * kLinks) + 1)) + 8 + 32;
}

size_t GuaranteedIndex::MemoryBytes() const {
  size_t bytes = 0;
  for (const auto& embedding : embeddings_) bytes += embedding->MemoryBytes();
  return bytes;
}

bool GuaranteedIndex::Find(const PointSet& points, uint32_t width, Search& search, const Execution& execution) const {
  const Query& query = *search.query;
  if (query.missing() > 0 || (points.most_holes() > 0 && query.distance().missing_gap != kInfinity)) return false;
  std::vector<std::vector<uint32_t>> found(embeddings_.size());
  std::atomic<uint64_t> evaluations = 0;
  const size_t count = search.hits.limit() + search.hidden.size();
  execution.workers.ForEach(found.size(), [&](size_t i) {
    if (execution.cancellation.Requested()) return;
    evaluations += embeddings_[i]->Nearest(query, width, count, found[i]);
  });
  search.evaluations.embedding += evaluations;
  // An excluded point may have taken the place of the one that was promised.
  for (const std::vector<uint32_t>& rows : found) {
    if (!std::ranges::all_of(rows, [&](uint32_t row) { return Allows(search.mask, row); })) return false;
  }

  TopHits before = search.hits;
  std::vector<bool> offered(points.size());
  for (const std::vector<uint32_t>& rows : found) {
    for (const uint32_t row : rows) {
      if (!offered[row] && !execution.cancellation.Requested()) search.Offer(points, row);
      offered[row] = true;
    }
  }
  if (!search.hits.FallsShort()) return true;
  search.hits = std::move(before);
  return false;
}

}  // namespace robustnn
