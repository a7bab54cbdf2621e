#include "client/cpp/point_json.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "client/cpp/json_values.h"
#include "core/collection/limits.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::client {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
// Room for any double.
using Digits = std::array<char, 32>;

template <typename Number>
std::string_view Shortest(Number number, Digits& digits) {
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

double Widened(float value) {
  Digits digits;
  const std::string_view text = Shortest(value, digits);
  double wide = 0;
  std::from_chars(text.data(), text.data() + text.size(), wide);
  // Rounding twice, to a double and then to a float, misses for 7.038531e-26.
  return static_cast<float>(wide) == value ? wide : value;
}

std::string_view CoordinateJson(double value, Digits& digits) {
  if (std::isnan(value)) return "null";
  if (std::isinf(value)) return value > 0 ? R"("Infinity")" : R"("-Infinity")";
  // "-0" is an integer to most parsers, and loses its sign.
  return value == 0 && std::signbit(value) ? "-0.0" : Shortest(value, digits);
}

Json ToJson(const v1::Value& value) {
  if (value.has_string_value()) return value.string_value();
  if (value.has_int_value()) return value.int_value();
  if (value.has_double_value()) return value.double_value();
  if (value.has_bool_value()) return value.bool_value();
  Json list = Json::array();
  for (const v1::Value& entry : value.list_value().values()) list.push_back(ToJson(entry));
  return list;
}

std::string Dump(const Json& json) {
  return json.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

absl::StatusOr<v1::Value> ToValue(const Json& json, const std::string& field) {
  const std::string where = fmt::format("{}payload field {:?}", json.is_array() ? "each entry of " : "", field);
  if (!json.is_array()) return ToScalar(json, where);
  v1::Value value;
  v1::ValueList& list = *value.mutable_list_value();
  for (const Json& entry : json) {
    ASSIGN_OR_RETURN(*list.add_values(), ToScalar(entry, where));
  }
  return value;
}

absl::Status SetPayload(const Json& json, PayloadFields& fields) {
  if (!json.is_object()) return MustBe("a payload", R"(an object such as {"year":1990})", json);
  for (const auto& [field, value] : json.items()) {
    if (value.is_null()) continue;
    ASSIGN_OR_RETURN(fields[field], ToValue(value, field));
  }
  return absl::OkStatus();
}

std::optional<float> ToCoordinate(const Json& json) {
  if (json.is_number()) {
    const auto value = static_cast<float>(json.get<double>());
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
  }
  if (json.is_null() || json == "NaN") return std::numeric_limits<float>::quiet_NaN();
  if (json == "Infinity") return kInfinity;
  if (json == "-Infinity") return -kInfinity;
  return std::nullopt;
}

absl::Status SetRatings(const Json& json, v1::Vector& vector) {
  for (const auto& [item, rating] : json.items()) {
    if (!rating.is_number() || std::abs(rating.get<double>()) > limits::kLargestRating) {
      return MustBe(fmt::format("the rating of {:?}", item), "a number within 1e9 of 0", rating);
    }
    (*vector.mutable_named())[item] = static_cast<float>(rating.get<double>());
  }
  return absl::OkStatus();
}

std::string VectorJson(const v1::Vector& vector) {
  const bool sparse = IsSparse(vector);
  std::string text = sparse ? "{" : "[";
  Digits digits;
  const auto add = [&](std::string_view key, double value) {
    if (text.size() > 1) text += ',';
    text.append(key).append(CoordinateJson(value, digits));
  };
  for (const double value : Coordinates(vector)) add("", value);
  for (const auto& [item, rating] : RatingsOf(vector)) add(Dump(item) + ':', rating);
  return std::move(text) + (sparse ? '}' : ']');
}

absl::Status SetVector(const Json& json, v1::Vector& vector) {
  if (json.is_object()) return SetRatings(json, vector);
  if (!json.is_array() || json.empty())
    return MustBe(R"("vector")", "a list of numbers, or an object of ratings by item", json);
  for (const Json& entry : json) {
    const std::optional<float> value = ToCoordinate(entry);
    if (!value) {
      return MustBe(fmt::format("coordinate {}", vector.values_size()),
                    R"(a number within the range of float32, null, "Infinity" or "-Infinity")", entry);
    }
    vector.add_values(*value);
  }
  return absl::OkStatus();
}

absl::Status SetMember(const std::string& key, const Json& json, v1::Point& point) {
  if (key == "vector") return SetVector(json, *point.mutable_vector());
  if (key == "payload") return json.is_null() ? absl::OkStatus() : SetPayload(json, *point.mutable_payload());
  if (key != "id") {
    return absl::InvalidArgumentError(
        fmt::format(R"({:?} is unknown; a point has "id", "vector" and "payload", which holds any other fields)", key));
  }
  ASSIGN_OR_RETURN(*point.mutable_id(), ToId(json, R"("id")"));
  return absl::OkStatus();
}

std::string NullForBareNan(std::string_view text) {
  std::string json;
  bool quoted = false;
  while (!text.empty()) {
    const bool nan = !quoted && text.starts_with("NaN");
    if (text.front() == '"') quoted = !quoted;
    const std::string_view token = text.substr(0, nan ? 3 : 1 + static_cast<size_t>(text.front() == '\\'));
    json += nan ? "null" : token;
    text.remove_prefix(token.size());
  }
  return json;
}

}  // namespace

absl::StatusOr<v1::Payload> ParsePayload(const std::string& text) {
  ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  v1::Payload payload;
  RETURN_IF_ERROR(SetPayload(json, *payload.mutable_fields()));
  return payload;
}

std::string PayloadJson(const PayloadFields& fields) {
  Json object = Json::object();
  for (const auto& [field, value] : fields) object[field] = ToJson(value);
  return Dump(object);
}

absl::StatusOr<v1::Point> ParsePoint(std::string_view text) {
  const bool has_nan = text.find("NaN") != std::string_view::npos;
  ASSIGN_OR_RETURN(const Json json, has_nan ? ParseJson(NullForBareNan(text)) : ParseJson(text));
  if (!json.is_object()) return MustBe("a point", R"(an object such as {"id":"a","vector":[1,2]})", json);
  v1::Point point;
  for (const auto& [key, value] : json.items()) RETURN_IF_ERROR(SetMember(key, value, point));
  if (!point.has_vector()) return absl::InvalidArgumentError(R"(the point has no "vector")");
  return point;
}

std::string PointJson(const v1::Point& point) {
  std::string text = R"({"id":)" + Dump(point.id()) + R"(,"vector":)" + VectorJson(point.vector());
  if (!point.payload().empty()) text += R"(,"payload":)" + PayloadJson(point.payload());
  return std::move(text) + '}';
}

bool IsSparse(const v1::Vector& vector) { return vector.values().empty() && vector.uint8().empty(); }

std::map<std::string, double> RatingsOf(const v1::Vector& vector) {
  std::map<std::string, double> ratings;
  for (const auto& [item, rating] : vector.named()) ratings.emplace(item, Widened(rating));
  return ratings;
}

std::vector<double> Coordinates(const v1::Vector& vector) {
  std::vector<double> values;
  values.reserve(vector.uint8().size() + vector.values_size());
  for (const char byte : vector.uint8()) values.push_back(static_cast<uint8_t>(byte));
  for (const float value : vector.values()) values.push_back(Widened(value));
  return values;
}

}  // namespace robustnn::client
