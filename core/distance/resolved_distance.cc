#include "core/distance/resolved_distance.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

using Rule = ResolvedDistance::Rule;

constexpr double kDefaultShare = 0.05;
// Below this, dropping even one coordinate loses more than it protects.
constexpr size_t kFewestForDefault = 8;
// Within these, no sum of prices loses a millionth and no square of a gap leaves the range of a double.
constexpr double kLargestCost = 10'000;
constexpr double kLargestBudget = 1e9;
constexpr double kSmallestMissingGap = 1e-70;
constexpr double kLargestMissingGap = 1e70;

// The nudge keeps 0.29 * 100, which is just under 29 in binary, from rounding down to 28.
uint32_t ShareOf(double share, size_t usable) {
  return static_cast<uint32_t>((share * static_cast<double>(usable)) + 1e-9);
}

// A value for every coordinate: those of `given`, and for the others those of `base` or else 1.
absl::StatusOr<std::vector<double>> Fill(std::string_view field, const PerCoordinate& given,
                                         const std::vector<double>* base, const CoordinateNames& names) {
  if (!given.values.empty()) {
    if (!given.named.empty()) return Invalid("{} has both values and named; set one of them", field);
    if (given.values.size() == names.dimension()) return given.values;
    return Invalid("{} has {} values, but the dimension is {}", field, given.values.size(), names.dimension());
  }
  std::vector<double> values = base != nullptr ? *base : std::vector<double>(names.dimension(), 1);
  std::vector<bool> seen(values.size());
  for (const auto& [name, value] : given.named) {
    ASSIGN_OR_RETURN(const uint32_t coordinate, names.Find(field, name));
    if (seen[coordinate]) return Invalid("{} gives coordinate {} twice", field, coordinate);
    seen[coordinate] = true;
    values[coordinate] = value;
  }
  return values;
}

absl::Status CheckEach(std::string_view field, const std::vector<double>& values, double lowest, double highest) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == 0 || (values[i] >= lowest && values[i] <= highest)) continue;
    return Invalid("{} has {} at coordinate {}; each must be {}from {} to {}", field, values[i], i,
                   lowest > 0 ? "0 or " : "", lowest, highest);
  }
  return absl::OkStatus();
}

absl::Status ApplyWeights(const Distance& changes, const CoordinateNames& names, ResolvedDistance& distance) {
  if (!distance.weights) distance.active = names.dimension();
  if (changes.weights.empty() && changes.mask.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::vector<double> weights, Fill("weights", changes.weights, distance.weights.get(), names));
  RETURN_IF_ERROR(CheckEach("weights", weights, kSmallestWeight, kLargestWeight));
  for (const std::string& name : changes.mask) {
    ASSIGN_OR_RETURN(const uint32_t coordinate, names.Find("mask", name));
    weights[coordinate] = 0;
  }
  distance.active = weights.size() - std::ranges::count(weights, 0.0);
  if (distance.active == 0) return Invalid("weights and mask leave no coordinate to compare");
  const bool all_one = std::ranges::all_of(weights, [](double weight) { return weight == 1; });
  distance.weights = all_one ? nullptr : std::make_shared<std::vector<double>>(std::move(weights));
  return absl::OkStatus();
}

absl::Status ApplyIgnore(const Distance& changes, ResolvedDistance& distance) {
  if (std::holds_alternative<std::monostate>(changes.ignore)) return absl::OkStatus();
  if (!changes.costs.empty()) return Invalid("ignore and costs each say what to drop; set only one of them");
  distance.costs = nullptr;
  if (const auto* count = std::get_if<uint32_t>(&changes.ignore)) {
    distance.rule = Rule::kCount;
    distance.ignore = *count;
    return absl::OkStatus();
  }
  distance.rule = Rule::kShare;
  distance.share = std::get<IgnoreShare>(changes.ignore).value;
  if (distance.share >= 0 && distance.share < 1) return absl::OkStatus();
  return Invalid("ignore_share is {}; it must be at least 0 and below 1 (100%)", distance.share);
}

absl::Status ApplyCosts(const Distance& changes, const CoordinateNames& names, ResolvedDistance& distance) {
  if (changes.costs.empty() && !changes.budget) return absl::OkStatus();
  const Costs* base = distance.costs.get();
  if (changes.costs.empty() && base == nullptr) return Invalid("budget is set, but there are no costs to spend it on");
  const double budget = changes.budget.value_or(base != nullptr ? base->given_budget() : 1);
  RETURN_IF_ERROR(CheckRange("budget", budget, 0, kLargestBudget));
  ASSIGN_OR_RETURN(std::vector<double> costs,
                   Fill("costs", changes.costs, base != nullptr ? &base->given() : nullptr, names));
  RETURN_IF_ERROR(CheckEach("costs", costs, 0, kLargestCost));
  distance.costs = std::make_shared<Costs>(std::move(costs), budget);
  return absl::OkStatus();
}

absl::Status ApplyMissing(const Distance& changes, ResolvedDistance& distance) {
  if (std::holds_alternative<SkipMissing>(changes.missing_gap)) distance.missing_gap.reset();
  if (const auto* gap = std::get_if<double>(&changes.missing_gap)) {
    if (*gap != 0 && *gap != INFINITY && !CheckRange("", *gap, kSmallestMissingGap, kLargestMissingGap).ok()) {
      return Invalid("missing_gap is {}; it must be 0, from {} to {}, or infinite", *gap, kSmallestMissingGap,
                     kLargestMissingGap);
    }
    distance.missing_gap = *gap;
  }
  distance.min_overlap = changes.min_overlap.value_or(distance.min_overlap);
  return CheckRange("min_overlap", distance.min_overlap, 0, 1);
}

absl::Status CheckSomethingIsKept(const ResolvedDistance& distance) {
  if (distance.ignore >= distance.active) {
    return Invalid("ignore is {}, which would drop every coordinate; it must be below the {}, {}", distance.ignore,
                   distance.weights ? "number not masked" : "dimension", distance.active);
  }
  if (!distance.costs) return absl::OkStatus();
  double total = 0;
  for (size_t i = 0; i < distance.costs->given().size(); ++i) {
    if (distance.Weight(i) > 0) total += distance.costs->prices()[i];
  }
  if (total > distance.costs->budget()) return absl::OkStatus();
  return Invalid("budget is {}, which would drop every coordinate; it must be below the sum of their costs, {}",
                 distance.costs->given_budget(), total / Costs::kUnit);
}

bool SameContents(const auto& a, const auto& b) { return a == b || (a && b && *a == *b); }

}  // namespace

uint32_t ResolvedDistance::IgnoreFor(size_t usable) const {
  if (costs) return 0;
  if (rule == Rule::kCount) return ignore;
  if (rule == Rule::kShare) return ShareOf(share, usable);
  return usable < kFewestForDefault ? 0 : std::max(1U, ShareOf(kDefaultShare, usable));
}

uint32_t ResolvedDistance::UsuallyDropped() const {
  if (!costs) return ignore;
  size_t affordable = 0;
  for (size_t i = 0; i < costs->given().size(); ++i) affordable += Weight(i) > 0 && costs->Affordable(i) ? 1 : 0;
  const auto most = static_cast<double>(std::min(affordable, active - 1));
  return static_cast<uint32_t>(std::min(most, std::round(costs->budget() / costs->usual_price())));
}

absl::StatusOr<ResolvedDistance> ResolvedDistance::Stretched(double budgets) const {
  ResolvedDistance stretched = *this;
  stretched.rule = Rule::kCount;
  stretched.ignore = static_cast<uint32_t>(std::min<double>(std::ceil(budgets * ignore), UINT32_MAX));
  if (costs) {
    double dearest = 0;
    for (size_t i = 0; i < costs->given().size(); ++i) {
      if (costs->Affordable(i)) dearest = std::max(dearest, costs->prices()[i]);
    }
    const double budget = std::ceil(budgets * costs->budget()) + dearest;
    stretched.costs = std::make_shared<Costs>(costs->given(), budget / Costs::kUnit);
  }
  RETURN_IF_ERROR(CheckSomethingIsKept(stretched));
  return stretched;
}

ResolvedDistance ResolvedDistance::Pick(std::span<const uint32_t> coordinates) const {
  const auto pick = [&](const std::vector<double>& values) {
    std::vector<double> picked(coordinates.size());
    std::ranges::transform(coordinates, picked.begin(), [&](uint32_t coordinate) { return values[coordinate]; });
    return picked;
  };
  ResolvedDistance picked = *this;
  if (costs) picked.costs = std::make_shared<Costs>(pick(costs->given()), costs->given_budget());
  if (weights) picked.weights = std::make_shared<std::vector<double>>(pick(*weights));
  picked.active = coordinates.size() - (weights ? std::ranges::count(*picked.weights, 0.0) : 0);
  picked.ignore = picked.IgnoreFor(picked.active);
  return picked;
}

bool ResolvedDistance::operator==(const ResolvedDistance& other) const {
  return p == other.p && ignore == other.ignore && missing_gap == other.missing_gap &&
         min_overlap == other.min_overlap && SameContents(costs, other.costs) && SameContents(weights, other.weights);
}

absl::StatusOr<ResolvedDistance> Overlay(const Distance& changes, const CoordinateNames& names, ResolvedDistance base) {
  base.p = changes.p.value_or(base.p);
  RETURN_IF_ERROR(CheckRange("p", base.p, 0.25, 16));
  RETURN_IF_ERROR(ApplyWeights(changes, names, base));
  RETURN_IF_ERROR(ApplyIgnore(changes, base));
  RETURN_IF_ERROR(ApplyCosts(changes, names, base));
  RETURN_IF_ERROR(ApplyMissing(changes, base));
  return base;
}

absl::StatusOr<ResolvedDistance> Resolve(const Distance& changes, const CoordinateNames& names, ResolvedDistance base) {
  ASSIGN_OR_RETURN(base, Overlay(changes, names, std::move(base)));
  base.ignore = base.IgnoreFor(base.active);
  RETURN_IF_ERROR(CheckSomethingIsKept(base));
  return base;
}

}  // namespace robustnn
