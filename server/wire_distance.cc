#include "server/wire_distance.h"

#include <cstdint>
#include <variant>

namespace robustnn::server {
namespace {

PerCoordinate ReadPerCoordinate(const v1::PerCoordinate& numbers) {
  return {.values = {numbers.values().begin(), numbers.values().end()},
          .named = {numbers.named().begin(), numbers.named().end()}};
}

void WritePerCoordinate(const PerCoordinate& numbers, v1::PerCoordinate& out) {
  out.mutable_values()->Assign(numbers.values.begin(), numbers.values.end());
  out.mutable_named()->insert(numbers.named.begin(), numbers.named.end());
}

}  // namespace

Distance ReadDistance(const v1::Distance& distance) {
  Distance read{.costs = ReadPerCoordinate(distance.costs()),
                .weights = ReadPerCoordinate(distance.weights()),
                .mask = {distance.mask().begin(), distance.mask().end()}};
  if (distance.has_p()) read.p = distance.p();
  if (distance.has_ignore()) read.ignore = distance.ignore();
  if (distance.has_ignore_share()) read.ignore = IgnoreShare{distance.ignore_share()};
  if (distance.has_budget()) read.budget = distance.budget();
  if (distance.has_missing_gap()) read.missing_gap = distance.missing_gap();
  if (distance.skip_missing()) read.missing_gap = SkipMissing{};
  if (distance.has_min_overlap()) read.min_overlap = distance.min_overlap();
  return read;
}

void WriteDistance(const Distance& distance, v1::Distance& out) {
  if (distance.p) out.set_p(*distance.p);
  if (const auto* count = std::get_if<uint32_t>(&distance.ignore)) out.set_ignore(*count);
  if (const auto* share = std::get_if<IgnoreShare>(&distance.ignore)) out.set_ignore_share(share->value);
  if (!distance.costs.empty()) WritePerCoordinate(distance.costs, *out.mutable_costs());
  if (distance.budget) out.set_budget(*distance.budget);
  if (!distance.weights.empty()) WritePerCoordinate(distance.weights, *out.mutable_weights());
  out.mutable_mask()->Assign(distance.mask.begin(), distance.mask.end());
  if (const auto* gap = std::get_if<double>(&distance.missing_gap)) out.set_missing_gap(*gap);
  if (std::holds_alternative<SkipMissing>(distance.missing_gap)) out.set_skip_missing(true);
  if (distance.min_overlap) out.set_min_overlap(*distance.min_overlap);
}

}  // namespace robustnn::server
