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

uint32_t CodedSearch::Ceiling() const {
  const ResolvedDistance& distance = search_->query->distance();
  const auto power = [&](double value) { return distance.p == 2 ? value * value : value; };
  const double reach = (search_->hits.reach() / points_->codebook().step()) + coding_error_;
  const double largest = (power(reach) + (distance.ignore * power(capped_.cap()))) * (1 + kSlack);
  return largest < UINT32_MAX - 1 ? static_cast<uint32_t>(largest) + 1 : UINT32_MAX;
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

void CodedSearch::Rescore(std::span<const Candidate> candidates) const {
  uint32_t ceiling = Ceiling();
  for (size_t i = 0, fetched = 0; i < candidates.size() && candidates[i].sum < ceiling; ++i) {
    for (; fetched < std::min(i + kLookAhead + 1, candidates.size()) && candidates[fetched].sum < ceiling; ++fetched) {
      points_->Prefetch(candidates[fetched].row);
    }
    const uint32_t row = candidates[i].row;
    if (row != search_->hidden && search_->hits.Offer({ScoreOf(row), &points_->id(row)})) ceiling = Ceiling();
  }
}

}  // namespace robustnn
