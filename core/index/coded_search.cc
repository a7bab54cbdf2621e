#include "core/index/coded_search.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace robustnn {
namespace {

// Rounding blurs lossy codes by about one step a coordinate, which a smaller cap could not outweigh.
constexpr double kSmallestLossyCap = 6;
// Covers the rounding of doubles, so that ties with the worst hit survive.
constexpr double kSlack = 1e-9;
// How many candidates ahead their vectors are fetched.
constexpr size_t kLookAhead = 2;
constexpr size_t kMostWaiting = 4096;

}  // namespace

uint8_t CapFor(const Codebook& codebook, double cut) {
  const double smallest = codebook.lossless() ? 1 : kSmallestLossyCap;
  return static_cast<uint8_t>(std::clamp<double>(std::ceil(cut / codebook.step()), smallest, UINT8_MAX));
}

CodedSearch::CodedSearch(const PointSet& points, Search& search, uint8_t cap) : points_(&points), search_(&search) {
  std::vector<uint8_t> code(points.dimension());
  coding_error_ = points.codebook().EncodeQuery(*search.query, code.data());
  capped_.Assign(code, search.query->distance().p, cap);
}

uint32_t CodedSearch::Surplus() const {
  const ResolvedDistance& distance = search_->query->distance();
  return distance.ignore * capped_.cap() * (distance.p == 2 ? capped_.cap() : 1);
}

uint32_t CodedSearch::BoundCeiling(double coding_error) const {
  const double reach = (search_->hits.reach() / points_->codebook().step()) + coding_error;
  const double largest = (search_->query->distance().p == 2 ? reach * reach : reach) * (1 + kSlack);
  return largest < UINT32_MAX - 1 ? static_cast<uint32_t>(largest) + 1 : UINT32_MAX;
}

uint32_t CodedSearch::Ceiling() const {
  return std::min<uint64_t>(uint64_t{BoundCeiling(coding_error_)} + Surplus(), UINT32_MAX);
}

bool CodedSearch::AimAt(double cut) {
  // With nothing to drop, no cap is tighter than none.
  const uint8_t cap = search_->query->distance().ignore == 0 ? UINT8_MAX : CapFor(points_->codebook(), cut);
  if (cap == capped_.cap()) return false;
  capped_.SetCap(cap);
  return true;
}

Score CodedSearch::ScoreOf(uint32_t row) const {
  ++search_->evaluations.exact;
  return points_->ScoreOf(*search_->query, row);
}

size_t CodedSearch::Rescore(std::span<const Candidate> bounds, double coding_error) const {
  uint32_t ceiling = BoundCeiling(coding_error);
  size_t done = 0;
  for (size_t fetched = 0; done < bounds.size() && bounds[done].sum < ceiling; ++done) {
    for (; fetched < std::min(done + kLookAhead + 1, bounds.size()) && bounds[fetched].sum < ceiling; ++fetched) {
      points_->Prefetch(bounds[fetched].row);
    }
    const uint32_t row = bounds[done].row;
    if (row != search_->hidden && search_->hits.Offer({ScoreOf(row), &points_->id(row)})) {
      ceiling = BoundCeiling(coding_error);
    }
  }
  return done;
}

void CodedSearch::Consider(std::span<Candidate> candidates) {
  if (!std::ranges::is_sorted(candidates, {}, &Candidate::sum)) std::ranges::sort(candidates, {}, &Candidate::sum);
  const uint32_t surplus = Surplus();
  for (Candidate& candidate : candidates) candidate.sum -= std::min(candidate.sum, surplus);
  // The coding error is a worst case; on average the codes are about right.
  const std::span rest = candidates.subspan(Rescore(candidates, 0));
  waiting_.insert(waiting_.end(), rest.begin(),
                  std::ranges::lower_bound(rest, BoundCeiling(coding_error_), {}, &Candidate::sum));
  if (waiting_.size() > kMostWaiting) Finish();
}

bool CodedSearch::CodesSetApart(uint32_t row) const {
  const CodeMatrix& codes = points_->codes();
  const double coded = TrimBytes(capped_.center(), codes.Row(row), codes.stride(), search_->query->distance()).distance;
  const double reach = search_->hits.full() ? search_->hits.reach() / points_->codebook().step() : 0;
  return coded > std::max(coding_error_, reach / 2);
}

void CodedSearch::Finish() {
  std::erase_if(waiting_, [ceiling = BoundCeiling(coding_error_)](Candidate bound) { return bound.sum >= ceiling; });
  std::ranges::sort(waiting_, {}, &Candidate::sum);
  Rescore(waiting_, coding_error_);
  waiting_.clear();
}

}  // namespace robustnn
