#include "server/wire_payload.h"

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "core/collection/limits.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"

namespace robustnn::server {
namespace {

using google::protobuf::RepeatedPtrField;

// In a reply, as objects and then encoded, beside the contents of strings.
constexpr size_t kFieldBytes = 128;
constexpr size_t kValueBytes = 96;

absl::StatusOr<Scalar> ReadScalar(const v1::Value& value) {
  switch (value.kind_case()) {
    case v1::Value::kStringValue:
      return Scalar(value.string_value());
    case v1::Value::kIntValue:
      return Scalar(value.int_value());
    case v1::Value::kDoubleValue:
      return Scalar(value.double_value());
    case v1::Value::kBoolValue:
      return Scalar(value.bool_value());
    case v1::Value::kListValue:
      return Invalid(" is a list; here it must be a string, an integer, a double or a bool");
    case v1::Value::KIND_NOT_SET:
      break;
  }
  return Invalid(" is empty; set one of string_value, int_value, double_value and bool_value");
}

absl::StatusOr<Scalar> ReadScalar(std::string_view field, const v1::Value& value) {
  absl::StatusOr<Scalar> scalar = ReadScalar(value);
  return scalar.ok() ? std::move(scalar) : Within(field, scalar.status());
}

absl::StatusOr<std::vector<Scalar>> ReadScalars(std::string_view field, const RepeatedPtrField<v1::Value>& values) {
  std::vector<Scalar> scalars;
  scalars.reserve(values.size());
  for (const v1::Value& value : values) {
    absl::StatusOr<Scalar> scalar = ReadScalar(value);
    if (!scalar.ok()) return Within(fmt::format("{}[{}]", field, scalars.size()), scalar.status());
    scalars.push_back(*std::move(scalar));
  }
  return scalars;
}

absl::StatusOr<PayloadValue> ReadValue(const v1::Value& value) {
  if (value.has_list_value()) return ReadScalars(".list_value.values", value.list_value().values());
  return ReadScalar(value);
}

struct ValueWriter {
  void operator()(bool value) const { out.set_bool_value(value); }
  void operator()(int64_t value) const { out.set_int_value(value); }
  void operator()(double value) const { out.set_double_value(value); }
  void operator()(std::string& value) const { out.set_string_value(std::move(value)); }
  void operator()(Scalar& value) const { std::visit(*this, value); }
  void operator()(std::vector<Scalar>& values) const {
    v1::ValueList& list = *out.mutable_list_value();
    for (Scalar& value : values) ValueWriter{*list.add_values()}(value);
  }

  v1::Value& out;
};

size_t ObjectBytes(const Payload& payload) {
  size_t bytes = payload.size() * (kFieldBytes + kValueBytes);
  for (const auto& [field, value] : payload) {
    if (const auto* list = std::get_if<std::vector<Scalar>>(&value)) bytes += list->size() * kValueBytes;
  }
  return bytes;
}

absl::StatusOr<Filter::Bound> ReadBound(std::string_view field, const v1::Value& value, bool inclusive) {
  ASSIGN_OR_RETURN(Scalar scalar, ReadScalar(field, value));
  return Filter::Bound{std::move(scalar), inclusive};
}

absl::StatusOr<Filter> ReadRange(const v1::Range& range) {
  Filter::Range read{.field = range.field()};
  if (range.has_gt() || range.has_gte()) {
    ASSIGN_OR_RETURN(read.lower, range.has_gt() ? ReadBound(".range.gt", range.gt(), false)
                                                : ReadBound(".range.gte", range.gte(), true));
  }
  if (range.has_lt() || range.has_lte()) {
    ASSIGN_OR_RETURN(read.upper, range.has_lt() ? ReadBound(".range.lt", range.lt(), false)
                                                : ReadBound(".range.lte", range.lte(), true));
  }
  return Filter{std::move(read)};
}

Filter ReadIds(const v1::IdList& list) { return {Filter::Ids{{list.ids().begin(), list.ids().end()}}}; }

absl::StatusOr<Filter> ReadCondition(const v1::Filter& filter, size_t depth);

template <typename Combination>
absl::StatusOr<Filter> ReadList(std::string_view field, const v1::FilterList& list, size_t depth) {
  Combination read;
  for (const v1::Filter& filter : list.filters()) {
    absl::StatusOr<Filter> part = ReadCondition(filter, depth + 1);
    if (!part.ok()) return Within(fmt::format(".{}.filters[{}]", field, read.filters.size()), part.status());
    read.filters.push_back(*std::move(part));
  }
  return Filter{std::move(read)};
}

absl::StatusOr<Filter> ReadCondition(const v1::Filter& filter, size_t depth) {
  if (depth > limits::kFilterDepth) {
    return Invalid(" is {} deep, but a filter may nest at most {} deep; flatten it", depth, limits::kFilterDepth);
  }
  switch (filter.condition_case()) {
    case v1::Filter::kEquals: {
      ASSIGN_OR_RETURN(Scalar value, ReadScalar(".equals.value", filter.equals().value()));
      return Filter{Filter::AnyOf{filter.equals().field(), {std::move(value)}}};
    }
    case v1::Filter::kAnyOf: {
      ASSIGN_OR_RETURN(auto values, ReadScalars(".any_of.values", filter.any_of().values()));
      return Filter{Filter::AnyOf{filter.any_of().field(), std::move(values)}};
    }
    case v1::Filter::kRange:
      return ReadRange(filter.range());
    case v1::Filter::kHas:
      return Filter{Filter::Has{filter.has()}};
    case v1::Filter::kAll:
      return ReadList<Filter::All>("all", filter.all(), depth);
    case v1::Filter::kAny:
      return ReadList<Filter::Any>("any", filter.any(), depth);
    case v1::Filter::kNone:
      return ReadList<Filter::None>("none", filter.none(), depth);
    case v1::Filter::kIds:
      return ReadIds(filter.ids());
    case v1::Filter::kExcludeIds: {
      Filter::None none;
      none.filters.push_back(ReadIds(filter.exclude_ids()));
      return Filter{std::move(none)};
    }
    case v1::Filter::CONDITION_NOT_SET:
      break;
  }
  // Were it to match everything, a slip or a condition from a newer client could delete every point.
  return Invalid(" is empty; set one of equals, any_of, range, has, all, any, none, ids and exclude_ids");
}

}  // namespace

absl::Status Within(std::string_view field, const absl::Status& error) {
  return {error.code(), std::string(field) + std::string(error.message())};
}

absl::StatusOr<Payload> ReadPayload(const WireFields& fields) {
  Payload payload;
  for (const auto& [field, value] : fields) {
    absl::StatusOr<PayloadValue> read = ReadValue(value);
    if (!read.ok()) return Within(fmt::format("[{}]", Quoted(field)), read.status());
    payload.emplace(field, *std::move(read));
  }
  return payload;
}

absl::Status WritePayload(std::string_view encoded, Pass& pass, WireFields& out) {
  if (encoded.empty()) return absl::OkStatus();
  Payload payload = DecodePayload(encoded);
  // Its strings are held by the engine's result, the reply's objects and the reply's encoding.
  RETURN_IF_ERROR(pass.Take(3 * encoded.size() + ObjectBytes(payload)));
  for (auto& [field, value] : payload) std::visit(ValueWriter{out[field]}, value);
  return absl::OkStatus();
}

absl::StatusOr<Filter> ReadFilter(const v1::Filter& filter) {
  absl::StatusOr<Filter> read = ReadCondition(filter, /*depth=*/1);
  return read.ok() ? std::move(read) : Within("filter", read.status());
}

}  // namespace robustnn::server
