#include "client/cpp/filter_json.h"

#include <string_view>
#include <utility>

#include "client/cpp/json_values.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::client {
namespace {

std::string Quoted(std::string_view text) { return fmt::format("{:?}", text); }

v1::Filter& Negated(v1::Filter& filter) { return *filter.mutable_none()->add_filters(); }

absl::Status SetEquals(const std::string& field, const Json& json, v1::Filter& filter) {
  filter.mutable_equals()->set_field(field);
  ASSIGN_OR_RETURN(*filter.mutable_equals()->mutable_value(), ToScalar(json, Quoted(field)));
  return absl::OkStatus();
}

absl::Status SetAnyOf(const std::string& field, const Json& json, v1::Filter& filter) {
  if (!json.is_array()) return MustBe("in", "a list", json);
  filter.mutable_any_of()->set_field(field);
  const std::string where = "each choice for " + Quoted(field);
  for (const Json& entry : json) {
    ASSIGN_OR_RETURN(*filter.mutable_any_of()->add_values(), ToScalar(entry, where));
  }
  return absl::OkStatus();
}

absl::Status SetExists(const std::string& field, const Json& json, v1::Filter& filter) {
  if (!json.is_boolean()) return MustBe("exists", "true or false", json);
  (json.get<bool>() ? filter : Negated(filter)).set_has(field);
  return absl::OkStatus();
}

absl::Status SetBound(std::string_view name, const Json& json, v1::Range& range) {
  const bool lower = name.starts_with('g');
  if (lower ? range.lower_case() != v1::Range::LOWER_NOT_SET : range.upper_case() != v1::Range::UPPER_NOT_SET) {
    return absl::InvalidArgumentError(
        fmt::format("{:?} has two {} bounds; keep one", range.field(), lower ? "lower" : "upper"));
  }
  ASSIGN_OR_RETURN(const v1::Value bound, ToScalar(json, name));
  if (name == "gt") *range.mutable_gt() = bound;
  if (name == "gte") *range.mutable_gte() = bound;
  if (name == "lt") *range.mutable_lt() = bound;
  if (name == "lte") *range.mutable_lte() = bound;
  return absl::OkStatus();
}

// The bounds make one Range, so that a single entry of a list must meet both.
absl::Status AddComparison(const std::string& field, std::string_view name, const Json& json, v1::Range& range,
                           v1::FilterList& all) {
  if (name.starts_with('$')) name.remove_prefix(1);
  if (name == "gt" || name == "gte" || name == "lt" || name == "lte") return SetBound(name, json, range);
  if (name == "eq") return SetEquals(field, json, *all.add_filters());
  if (name == "ne") return SetEquals(field, json, Negated(*all.add_filters()));
  if (name == "in") return SetAnyOf(field, json, *all.add_filters());
  if (name == "exists") return SetExists(field, json, *all.add_filters());
  return absl::InvalidArgumentError(
      fmt::format("{:?} has the unknown comparison {:?}; use gt, gte, lt, lte, eq, ne, in or exists", field, name));
}

absl::Status AddField(const std::string& field, const Json& json, v1::FilterList& all) {
  if (json.is_array()) return SetAnyOf(field, json, *all.add_filters());
  if (!json.is_object()) return SetEquals(field, json, *all.add_filters());
  if (json.empty()) return MustBe(Quoted(field), R"(a value, a list or a comparison such as {"gte":1990})", json);
  v1::Range range;
  range.set_field(field);
  for (const auto& [name, operand] : json.items()) RETURN_IF_ERROR(AddComparison(field, name, operand, range, all));
  if (range.lower_case() != v1::Range::LOWER_NOT_SET || range.upper_case() != v1::Range::UPPER_NOT_SET) {
    *all.add_filters()->mutable_range() = std::move(range);
  }
  return absl::OkStatus();
}

absl::Status SetIds(const Json& json, v1::IdList& ids) {
  if (!json.is_array()) return MustBe("$ids", "a list", json);
  for (const Json& entry : json) {
    ASSIGN_OR_RETURN(*ids.add_ids(), ToId(entry, "each of $ids"));
  }
  return absl::OkStatus();
}

// ParseJson bounds the recursion.
absl::Status SetFilter(const Json& json, v1::Filter& filter);

absl::Status AddFilters(const std::string& key, const Json& json, v1::FilterList& list) {
  if (!json.is_array() || json.empty()) return MustBe(key, "a list of one or more filters", json);
  for (const Json& entry : json) RETURN_IF_ERROR(SetFilter(entry, *list.add_filters()));
  return absl::OkStatus();
}

absl::Status AddMember(const std::string& key, const Json& json, v1::FilterList& all) {
  if (key == "$and") return AddFilters(key, json, all);
  if (key == "$or") return AddFilters(key, json, *all.add_filters()->mutable_any());
  if (key == "$not") return SetFilter(json, Negated(*all.add_filters()));
  if (key == "$ids") return SetIds(json, *all.add_filters()->mutable_ids());
  if (key.empty()) {
    return absl::InvalidArgumentError("a field's name is empty; in a shell, put a filter with $ in single quotes");
  }
  if (!key.starts_with('$')) return AddField(key, json, all);
  return absl::InvalidArgumentError(fmt::format("{:?} is unknown; use $and, $or, $not or $ids", key));
}

absl::Status SetFilter(const Json& json, v1::Filter& filter) {
  if (!json.is_object() || json.empty()) {
    return MustBe("a filter", R"(an object with a condition, such as {"genre":"rock"})", json);
  }
  v1::FilterList all;
  for (const auto& [key, value] : json.items()) RETURN_IF_ERROR(AddMember(key, value, all));
  if (all.filters_size() == 1) {
    filter = std::move(*all.mutable_filters(0));
  } else {
    *filter.mutable_all() = std::move(all);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Filter> ParseFilter(const std::string& text) {
  const absl::StatusOr<Json> json = ParseJson(text);
  if (!json.ok()) {
    return absl::InvalidArgumentError(
        fmt::format(R"({}; a filter looks like '{{"genre":"rock"}}')", std::string(json.status().message())));
  }
  v1::Filter filter;
  RETURN_IF_ERROR(SetFilter(*json, filter));
  return filter;
}

}  // namespace robustnn::client
