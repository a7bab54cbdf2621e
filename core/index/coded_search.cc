#include "core/index/coded_search.h"

#include <algorithm>
#include <iterator>

namespace robustnn {
namespace {

// How many candidates ahead their vectors are fetched.
constexpr size_t kLookAhead = 4;
constexpr size_t kMostWaiting = 4096;

}  // namespace

uint32_t CodedSearch::Ceiling() const {
  return std::min<uint64_t>(uint64_t{BoundCeiling(true)} + query_.surplus(), UINT32_MAX);
}

bool CodedSearch::AimAt(double cut) {
  const double unit = query_.unit();
  if (!query_.AimAt(cut)) return false;
  if (unit == query_.unit()) return true;
  const double conversion = PowerOf(unit / query_.unit(), search_->query->distance().p);
  for (Candidate& bound : waiting_) {
    bound.sum = static_cast<uint32_t>(std::min<double>(bound.sum * conversion, UINT32_MAX - 1));
  }
  return true;
}

size_t CodedSearch::Rescore(std::span<const Candidate> bounds, bool worst_case) const {
  uint32_t ceiling = BoundCeiling(worst_case);
  size_t done = 0;
  for (size_t fetched = 0; done < bounds.size() && bounds[done].sum < ceiling; ++done) {
    for (; fetched < std::min(done + kLookAhead + 1, bounds.size()) && bounds[fetched].sum < ceiling; ++fetched) {
      points_->Prefetch(bounds[fetched].row);
    }
    // One knapsack can take as long as scanning thousands of rows.
    if (search_->query->distance().costs && cancellation_->Requested()) break;
    if (search_->Offer(*points_, bounds[done].row)) ceiling = BoundCeiling(worst_case);
  }
  return done;
}

void CodedSearch::Consider(std::span<Candidate> candidates) {
  survivors_ += candidates.size();
  for (Candidate& candidate : candidates) candidate.sum -= std::min(candidate.sum, query_.surplus());
  const auto below = [](uint32_t ceiling) { return [ceiling](Candidate bound) { return bound.sum < ceiling; }; };
  const std::span likely(candidates.begin(), std::ranges::partition(candidates, below(BoundCeiling(false))).begin());
  if (!std::ranges::is_sorted(likely, {}, &Candidate::sum)) std::ranges::sort(likely, {}, &Candidate::sum);
  const size_t scored = Rescore(likely, false);
  std::ranges::copy_if(candidates.subspan(scored), std::back_inserter(waiting_), below(BoundCeiling(true)));
  if (waiting_.size() > kMostWaiting) Finish();
}

void CodedSearch::Finish() {
  std::erase_if(waiting_, [ceiling = BoundCeiling(true)](Candidate bound) { return bound.sum >= ceiling; });
  // The hits have all but settled, so sorting would cost more than it spares.
  for (size_t next = 0; next < waiting_.size(); ++next) next += Rescore(std::span(waiting_).subspan(next), true);
  waiting_.clear();
}

}  // namespace robustnn
