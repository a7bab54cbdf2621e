#include "core/distance/distance.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

constexpr double kDefaultShare = 0.05;
// Below this, dropping even one coordinate loses more than it protects.
constexpr size_t kFewestForDefault = 8;

// The nudge keeps 0.29 * 100, which is just under 29 in binary, from rounding down to 28.
uint32_t ShareOf(double share, size_t dimension) {
  return static_cast<uint32_t>((share * static_cast<double>(dimension)) + 1e-9);
}

absl::StatusOr<uint32_t> CountIgnored(const Distance& distance, size_t dimension) {
  if (const auto* count = std::get_if<uint32_t>(&distance.ignore)) return *count;
  if (const auto* share = std::get_if<IgnoreShare>(&distance.ignore)) {
    if (share->value >= 0 && share->value < 1) return ShareOf(share->value, dimension);
    return absl::InvalidArgumentError(
        fmt::format("ignore_share is {}; it must be at least 0 and below 1 (100%)", share->value));
  }
  return dimension < kFewestForDefault ? 0 : std::max(1U, ShareOf(kDefaultShare, dimension));
}

}  // namespace

Distance Override(Distance base, const Distance& changes) {
  if (changes.p) base.p = changes.p;
  if (!std::holds_alternative<std::monostate>(changes.ignore)) base.ignore = changes.ignore;
  return base;
}

absl::StatusOr<ResolvedDistance> Resolve(const Distance& distance, size_t dimension) {
  const double p = distance.p.value_or(1);
  if (p != 1 && p != 2) return absl::InvalidArgumentError(fmt::format("p is {}; it must be 1 or 2", p));
  ASSIGN_OR_RETURN(const uint32_t ignore, CountIgnored(distance, dimension));
  if (ignore >= dimension) {
    return absl::InvalidArgumentError(fmt::format(
        "ignore is {}, which would drop every coordinate; it must be below the dimension, {}", ignore, dimension));
  }
  return ResolvedDistance{.p = p, .ignore = ignore};
}

}  // namespace robustnn
