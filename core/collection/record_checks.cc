#include "core/collection/record_checks.h"

#include <algorithm>
#include <cmath>

#include "core/collection/limits.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "core/sparse/ratings.h"

namespace robustnn {
namespace {

bool IsFinite(const Scalar& value) {
  const auto* number = std::get_if<double>(&value);
  return number == nullptr || std::isfinite(*number);
}

// The message goes after the name of what has the field.
absl::Status CheckField(const std::string& field, std::span<const Scalar> values) {
  if (field.empty() || field.size() > limits::kFieldBytes) {
    return Invalid("has a field name of {} bytes; it must have 1 to {}", field.size(), limits::kFieldBytes);
  }
  const auto misfit = std::ranges::find_if_not(values, IsFinite);
  if (misfit == values.end()) return absl::OkStatus();
  return Invalid("has {} for the field {}; a double must be finite", std::get<double>(*misfit), Quoted(field));
}

// Its messages go after "the filter".
class FilterChecker {
 public:
  absl::Status CheckEach(std::span<const Filter> filters) {
    if (++depth_ > limits::kFilterDepth && !filters.empty()) {
      return Invalid("nests more than {} deep; flatten it", limits::kFilterDepth);
    }
    conditions_ += filters.size();
    if (conditions_ > limits::kFilterConditions) {
      return Invalid("has more than {} conditions; use any_of or ids for a long list", limits::kFilterConditions);
    }
    for (const Filter& filter : filters) {
      RETURN_IF_ERROR(std::visit([this](const auto& condition) { return this->Check(condition); }, filter.condition));
    }
    --depth_;
    return absl::OkStatus();
  }

 private:
  absl::Status Check(const auto& list) { return CheckEach(list.filters); }
  absl::Status Check(const Filter::Ids& condition) { return Count(condition.ids.size()); }
  static absl::Status Check(const Filter::Has& condition) { return CheckField(condition.field, {}); }

  absl::Status Check(const Filter::AnyOf& condition) {
    RETURN_IF_ERROR(Count(condition.values.size()));
    return CheckField(condition.field, condition.values);
  }

  static absl::Status Check(const Filter::Range& condition) {
    std::vector<Scalar> bounds;
    if (condition.lower) bounds.push_back(condition.lower->value);
    if (condition.upper) bounds.push_back(condition.upper->value);
    RETURN_IF_ERROR(CheckField(condition.field, bounds));
    if (bounds.empty()) return Invalid("has a range on {} with no bound", Quoted(condition.field));
    if (KindOf(bounds.front()) == KindOf(bounds.back()) && KindOf(bounds.front()) != ScalarKind::kBool) {
      return absl::OkStatus();
    }
    return Invalid("has a range on {} whose bounds are not both numbers or both strings", Quoted(condition.field));
  }

  absl::Status Count(size_t values) {
    values_ += values;
    if (values_ <= limits::kFilterValues) return absl::OkStatus();
    return Invalid("has more than {} values and ids", limits::kFilterValues);
  }

  size_t depth_ = 0;
  size_t conditions_ = 0;
  size_t values_ = 0;
};

}  // namespace

absl::Status CheckIds(std::span<const std::string> ids) {
  if (ids.empty()) return Invalid("the batch has no points");
  if (ids.size() > limits::kBatchPoints) {
    return Invalid("the batch has {} points, but the limit is {}; split it", ids.size(), limits::kBatchPoints);
  }
  for (size_t row = 0; row < ids.size(); ++row) {
    if (ids[row].empty() || ids[row].size() > limits::kIdBytes) {
      return Invalid("the id of point {} has {} bytes; it must have 1 to {}", row, ids[row].size(), limits::kIdBytes);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckItem(std::string_view item) {
  if (!item.empty() && item.size() <= limits::kIdBytes) return absl::OkStatus();
  return Invalid("the item {} has {} bytes; it must have 1 to {}", Quoted(item), item.size(), limits::kIdBytes);
}

absl::Status CheckRatings(std::string_view vector) {
  const std::vector<Rating> ratings = DecodeRatings(vector);
  if (ratings.size() > limits::kRatings || vector.size() > limits::kRatingBytes) {
    return Invalid("has {} ratings in {} bytes, but the limits are {} and {}", ratings.size(), vector.size(),
                   limits::kRatings, limits::kRatingBytes);
  }
  for (const auto& [item, value] : ratings) {
    if (std::abs(value) <= limits::kLargestRating) continue;
    return Invalid("rates the item {} as {}; a rating must be a number within {} of 0, and an unknown one is left out",
                   Quoted(item), value, limits::kLargestRating);
  }
  return absl::OkStatus();
}

absl::StatusOr<EncodedPayload> CheckAndEncode(const Payload& payload, std::string_view id) {
  for (const auto& [field, value] : payload) {
    const absl::Status status = CheckField(field, EntriesOf(value));
    if (!status.ok()) return Invalid("the payload of point {} {}", Quoted(id), std::string(status.message()));
  }
  EncodedPayload encoded = EncodePayload(payload);
  if (encoded.size() <= limits::kPayloadBytes) return encoded;
  return Invalid("the payload of point {} takes {} bytes, but the limit is {}", Quoted(id), encoded.size(),
                 limits::kPayloadBytes);
}

absl::Status CheckFilter(const Filter& filter) {
  const absl::Status status = FilterChecker().CheckEach({&filter, 1});
  return status.ok() ? status : Invalid("the filter {}", std::string(status.message()));
}

}  // namespace robustnn
