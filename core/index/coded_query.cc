#include "core/index/coded_query.h"

#include <algorithm>
#include <cmath>

#include "core/distance/gap_kernels.h"

namespace robustnn {
namespace {

// Rounding blurs lossy codes by about one step a coordinate, which a smaller cap could not outweigh.
constexpr double kSmallestLossyCap = 6;
// Covers the rounding of doubles, so that ties with the worst hit survive.
constexpr double kSlack = 1e-9;
// Caps that are set one by one move only when the cut has changed by this factor.
constexpr double kWorthAiming = 1.05;
// Up to this cap, the quicker kernel for small squares gains more than its lower cap loses.
constexpr uint8_t kWorthSmallSquares = 170;

uint8_t ToCap(double codes) { return static_cast<uint8_t>(std::min<double>(codes, UINT8_MAX)); }

uint32_t AtLeast(double value) { return static_cast<uint32_t>(std::min<double>(std::ceil(value), UINT32_MAX)); }

}  // namespace

uint8_t CapFor(const Codebook& codebook, double codes) {
  return ToCap(std::max(std::ceil(codes), codebook.lossless() ? 1 : kSmallestLossyCap));
}

CodedQuery::CodedQuery(const PointSet& points, const Coding& coding, const Query& query, uint8_t codes)
    : points_(&points), coding_(&coding), query_(&query), droppable_(query.droppable()), scale_(query.Scale(0)) {
  const double p = query.distance().p;
  const bool exact_code = coding.codebook.lossless() && !query.bytes().empty();
  const std::span code = ThreadScratch<uint8_t, struct QueryCode>(points.dimension());
  if (!exact_code) coding.codebook.Encode(query.values(), code.data());
  capped_.Assign(exact_code ? query.bytes() : code, p == 2 ? 2 : 1, 0);

  if (const Costs* costs = query.distance().costs.get()) {
    shapes_.resize(points.dimension());
    for (size_t i = 0; i < shapes_.size(); ++i) shapes_[i] = PowerOf(costs->caps()[i], 1 / p);
    widest_shape_ = std::max(1.0, std::ranges::max(shapes_));
  } else if (droppable_ == 0) {
    widest_shape_ = kInfinity;
  }

  if (MeasureSteps() && (p == 1 || p == 2) && points.most_holes() == 0) {
    unit_ = step_;
    coding_error_ = exact_code ? 0 : CodingError(code.data());
  } else {
    PrepareLevels();
    capped_.levels().slack = exact_code ? 0 : 1;
  }
  AimAt(codes * step_);
}

bool CodedQuery::MeasureSteps() {
  step_ = StepOf(0);
  if (query_->unweighted() && coding_->codebook.even()) return true;
  std::vector<double> steps;
  steps.reserve(query_->usable());
  for (size_t i = 0; i < points_->dimension(); ++i) {
    if (StepOf(i) > 0) steps.push_back(StepOf(i));
  }
  const auto [least, most] = std::ranges::minmax(steps);
  step_ = least;
  if (most <= least * (1 + kSlack)) return true;
  const auto middle = steps.begin() + (std::ssize(steps) / 2);
  std::ranges::nth_element(steps, middle);
  step_ = *middle;
  return false;
}

// A coded gap exceeds the true one by at most the rounding of both sides, and by the triangle
// inequality a kept norm grows by at most the norms of those two.
double CodedQuery::CodingError(const uint8_t* code) const {
  const Rounding own = coding_->codebook.RoundingOf(query_->values(), code);
  return query_->distance().p == 2 ? own.l2 + coding_->rounding.l2 : own.l1 + coding_->rounding.l1;
}

void CodedQuery::PrepareLevels() {
  const double p = query_->distance().p;
  LevelRule& rule = capped_.UseLevels();
  for (size_t level = 0; level < rule.terms.size(); ++level) {
    rule.terms[level] = static_cast<uint8_t>(UINT8_MAX * PowerOf(static_cast<double>(level) / LevelRule::kTop, p));
  }
  if (points_->most_holes() == 0) return;
  for (size_t i = 0; i < points_->dimension(); ++i) {
    if (query_->Weight(i) > 0) capped_.WatchForHoles(i);
  }
  rule.hole_factors.resize(std::min(points_->most_holes(), query_->usable()) + 1);
  for (size_t holes = 0; holes < rule.hole_factors.size(); ++holes) {
    const double scale = query_->Scale(holes);
    rule.hole_factors[holes] = scale == kInfinity ? scale : std::min(PowerOf(scale / scale_, p), 1e9);
  }
}

uint32_t CodedQuery::BoundCeiling(double reach, bool worst_case) const {
  const double units = (reach / (scale_ * unit_)) + (worst_case ? coding_error_ : 0);
  const double largest = PowerOf(units, query_->distance().p) * (1 + kSlack);
  return largest < UINT32_MAX - 1 ? static_cast<uint32_t>(largest) + 1 : UINT32_MAX;
}

bool CodedQuery::AimAt(double cut) {
  const bool levels = capped_.term() == Term::kLevel;
  // With nothing to drop, no cap is tighter than none. Levels still need a range to divide.
  const bool uncapped = !levels && shapes_.empty() && droppable_ == 0;
  uint8_t cap = uncapped ? UINT8_MAX : CapFor(coding_->codebook, cut / step_);
  if (!levels && query_->distance().p == 2 && cap <= kWorthSmallSquares) cap = std::min<uint8_t>(cap, INT8_MAX);
  const double aim = step_ * cap;
  const bool one_by_one = levels || !shapes_.empty() || !query_->unweighted();
  if (aim == cut_ || (one_by_one && aim < cut_ * kWorthAiming && cut_ < aim * kWorthAiming)) return false;
  cut_ = aim;
  if (levels) {
    AimLevels(aim);
  } else {
    AimPlain(std::round(aim / step_));
  }
  return true;
}

void CodedQuery::AimPlain(double cut) {
  capped_.SetCap(ToCap(shapes_.empty() ? cut : cut * widest_shape_));
  surplus_ = AtLeast(droppable_ * PowerOf(cut, query_->distance().p));
  if (shapes_.empty() && query_->unweighted()) return;
  for (size_t i = 0; i < points_->dimension(); ++i)
    capped_.LowerCap(i, query_->Weight(i) > 0 ? ToCap(cut * Shape(i)) : 0);
}

void CodedQuery::AimLevels(double cut) {
  const double p = query_->distance().p;
  // The gap at the top level. Caps far above the cut are not worth the levels that they would take.
  const double top = cut * std::min(widest_shape_, std::pow(2, 1 / std::max(p, 1.0)));
  unit_ = top / std::pow(UINT8_MAX, 1 / p);
  LevelRule& rule = capped_.levels();
  double least_cap = top;
  for (size_t i = 0; i < points_->dimension(); ++i) {
    const double step = StepOf(i);
    if (step == 0) continue;
    const double cap = droppable_ == 0 && shapes_.empty() ? top : std::min(top, cut * Shape(i));
    least_cap = std::min(least_cap, cap);
    // The top level caps by itself, and any lower cap is rounded down.
    capped_.LowerCap(i, ToCap(rule.slack + (cap == top ? (top / step) + 2 : cap / step)));
    capped_.SetMultiplier(
        i, static_cast<uint16_t>(std::min<double>(256 * LevelRule::kTop * step / top, LevelRule::kLargestMultiplier)));
  }
  surplus_ = rule.surplus = AtLeast(droppable_ * UINT8_MAX * PowerOf(cut / top, p));
  const double hole_gap = std::min(least_cap, query_->distance().missing_gap.value_or(0));
  rule.hole_term = static_cast<uint32_t>(UINT8_MAX * PowerOf(hole_gap / top, p));
}

bool CodedQuery::SetsApart(uint32_t row, double reach) const {
  const double p = query_->distance().p;
  const uint8_t* code = coding_->codes.Row(row);
  const size_t dropped = std::min(static_cast<size_t>(droppable_), query_->usable() - 1);
  double coded = 0;
  if (capped_.term() != Term::kLevel && query_->unweighted()) {
    coded = step_ * TrimBytes(capped_.center(), code, coding_->codes.stride(), p, dropped).distance;
  } else {
    const std::span gaps = ThreadScratch<double, struct CodedGaps>(PaddedGaps(points_->dimension()));
    for (size_t i = 0; i < gaps.size(); ++i) {
      const bool compared = i < points_->dimension() && code[i] != CodeMatrix::kHole;
      gaps[i] = compared ? StepOf(i) * std::abs(code[i] - capped_.center()[i]) : 0;
    }
    coded = NormBelow(gaps, FindCut(gaps, nullptr, static_cast<double>(dropped)), dropped, p);
  }
  const double rounding = 0.75 * step_ * PowerOf(static_cast<double>(query_->usable()), 1 / p);
  return coded > std::max(rounding, reach / scale_ / 2);
}

}  // namespace robustnn
