#include "core/distance/query.h"

#include <algorithm>
#include <cmath>

#include "core/distance/budget.h"
#include "core/distance/code_matrix.h"
#include "core/distance/gap_kernels.h"
#include "core/runtime/refusal.h"

namespace robustnn {
namespace {

double RootOfRatio(size_t numerator, size_t denominator, double p) {
  if (numerator == denominator) return 1;
  return PowerOf(static_cast<double>(numerator) / static_cast<double>(denominator), 1 / p);
}

}  // namespace

Query::Query(VectorsView vectors, size_t row, const ResolvedDistance& distance)
    : distance_(distance),
      dimension_(vectors.dimension),
      values_(PaddedGaps(dimension_)),
      active_(distance.weights ? distance.active : dimension_),
      usable_(active_) {
  vectors.CopyRow(row, values_.data());
  if (vectors.type == ElementType::kUint8 || AreBytes(values_)) {
    bytes_.resize(CodeMatrix::StrideFor(dimension_));
    std::ranges::transform(values(), bytes_.begin(), [](float value) { return static_cast<uint8_t>(value); });
  } else {
    finite_ = AreFinite(values_);
  }
  if (distance.weights || !finite_) {
    weights_.resize(values_.size());
    for (size_t i = 0; i < dimension_; ++i) weights_[i] = std::isnan(values_[i]) ? 0 : distance.Weight(i);
    usable_ = weights_.size() - std::ranges::count(weights_, 0.0);
  }
  ignore_ = distance.IgnoreFor(usable_);
}

double Query::PriceOf(const auto& counts) const {
  double price = 0;
  for (size_t i = 0; i < dimension_; ++i) {
    if (Weight(i) > 0 && counts(i)) price += distance_.costs ? distance_.costs->prices()[i] : 1;
  }
  return price;
}

absl::Status Query::Check() const {
  if (finite_ && !distance_.costs && ignore_ < usable_) return absl::OkStatus();
  if (usable_ == 0) return Invalid("has no usable coordinate: each is missing or masked");
  const std::string allowance = distance_.costs ? fmt::format("a budget of {}", distance_.costs->given_budget())
                                                : fmt::format("ignore {}", ignore_);
  if (PriceOf([](size_t /*coordinate*/) { return true; }) <= budget()) {
    return Invalid("has {} usable coordinates, and {} would drop every one; drop less", usable_, allowance);
  }
  if (PriceOf([&](size_t i) { return std::isinf(values_[i]); }) > budget()) {
    return Invalid("has more infinite values than {} can drop; drop more, or send NaN for a missing value", allowance);
  }
  return absl::OkStatus();
}

double Query::Scale(size_t holes) const {
  const size_t shared = usable_ - holes;
  if (shared == 0) return kInfinity;
  if (distance_.missing_gap || shared == active_) return 1;
  if (shared <= ignore_) return kInfinity;
  if (static_cast<double>(shared - ignore_) < (distance_.min_overlap * static_cast<double>(usable_ - ignore_)) - 1e-9) {
    return kInfinity;
  }
  // Dropping flatters an incomplete point, which has fewer gaps to keep.
  const bool drops = ignore_ > 0 || distance_.costs;
  const double handicap = drops ? std::sqrt(std::sqrt(RootOfRatio(usable_, shared, 1))) : 1;
  return RootOfRatio(active_ - ignore_, shared - ignore_, distance_.p) * handicap;
}

size_t Query::FindGapsTo(const float* point, std::span<double> gaps) const {
  return FindGaps(values_.data(), weights_.empty() ? nullptr : weights_.data(), {point, dimension_},
                  distance_.missing_gap.value_or(0), gaps);
}

Score Query::ScoreOf(const float* point, Reach reach) const {
  const double p = distance_.p;
  const std::span gaps = ThreadScratch<double, struct Gaps>(values_.size());
  const size_t holes = FindGapsTo(point, gaps);
  const double scale = Scale(holes);
  if (scale == kInfinity) return {};
  // The capped bound, free of coding error, rules most points out for a fraction of the work.
  if (reach.cut > 0 && SumCapped(gaps, reach.cut, distance_.costs ? distance_.costs->caps().data() : nullptr, p) >
                           (PowerOf(reach.distance / scale / reach.cut, p) + droppable()) * (1 + 1e-9)) {
    return {};
  }
  Score score;
  if (!distance_.costs) {
    score.cut = FindCut(gaps, nullptr, ignore_);
    score.distance = NormBelow(gaps, score.cut, ignore_, p);
  } else if (holes == 0 || distance_.missing_gap ||
             PriceOf([&](size_t i) { return !std::isnan(point[i]); }) > budget()) {
    score = SpendBudget(gaps, *distance_.costs, p, reach.distance / scale);
  }
  score.distance *= scale;
  score.overlap = usable_ - holes;
  // Most points fall out here, and need no second key.
  if (score.distance > reach.distance || score.distance == kInfinity) return score;
  if (distance_.costs) FindGapsTo(point, gaps);
  score.untrimmed = NormBelow(gaps, FindCut(gaps, nullptr, 0), 0, p) *
                    (distance_.missing_gap ? 1 : RootOfRatio(active_, score.overlap, p));
  return score;
}

Score Query::ScoreOf(const uint8_t* point, Reach reach) const {
  if (!bytes_.empty() && weights_.empty() && !distance_.costs && (distance_.p == 1 || distance_.p == 2)) {
    Score score = TrimBytes(bytes_.data(), point, bytes_.size(), distance_.p, ignore_);
    score.overlap = usable_;
    return score;
  }
  const std::span widened = ThreadScratch<float, struct Widened>(dimension_);
  std::copy_n(point, dimension_, widened.begin());
  return ScoreOf(widened.data(), reach);
}

std::vector<DroppedCoordinate> Query::Explain(const float* point) const {
  PageVector<double> gaps(values_.size());
  FindGapsTo(point, gaps);
  PageVector<double> kept = gaps;
  if (distance_.costs) SpendBudget(kept, *distance_.costs, distance_.p, kInfinity);
  const double cut = FindCut(gaps, nullptr, ignore_);
  std::vector<DroppedCoordinate> dropped;
  for (uint32_t i = 0; i < dimension_; ++i) {
    if (gaps[i] > 0 && (distance_.costs ? kept[i] == 0 : gaps[i] >= cut)) dropped.push_back({i, gaps[i]});
  }
  std::ranges::stable_sort(dropped, {}, [](const DroppedCoordinate& coordinate) { return -coordinate.gap; });
  if (!distance_.costs && dropped.size() > ignore_) dropped.resize(ignore_);
  return dropped;
}

}  // namespace robustnn
