#include "core/records/payload.h"

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>

namespace robustnn {
namespace {

using nlohmann::json;

json ToJson(const Scalar& scalar) {
  return std::visit([](const auto& value) { return json(value); }, scalar);
}

json ToJson(const std::vector<Scalar>& list) {
  json array = json::array();
  for (const Scalar& scalar : list) array.push_back(ToJson(scalar));
  return array;
}

Scalar ToScalar(const json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<int64_t>();
  if (value.is_number_float()) return value.get<double>();
  return value.get<std::string>();
}

std::weak_ordering CompareNumbers(double a, double b) {
  if (a == b) return std::weak_ordering::equivalent;
  return a < b ? std::weak_ordering::less : std::weak_ordering::greater;
}

std::weak_ordering CompareNumbers(int64_t a, double b) {
  // Rounding keeps the order, so only a tie needs a second look, and `b` is then whole.
  if (static_cast<double>(a) != b) return CompareNumbers(static_cast<double>(a), b);
  return b >= 0x1p63 ? std::weak_ordering::less : std::weak_ordering(a <=> static_cast<int64_t>(b));
}

}  // namespace

EncodedPayload EncodePayload(const Payload& payload) {
  EncodedPayload encoded;
  if (payload.empty()) return encoded;
  json object;
  for (const auto& [field, value] : payload) {
    object[field] = std::visit([](const auto& given) { return ToJson(given); }, value);
  }
  json::to_msgpack(object, encoded);
  return encoded;
}

Payload DecodePayload(std::string_view encoded) {
  Payload payload;
  if (encoded.empty()) return payload;
  const json object = json::from_msgpack(encoded);
  for (const auto& [field, value] : object.get_ref<const json::object_t&>()) {
    if (value.is_array()) {
      std::ranges::transform(value, std::back_inserter(payload[field].emplace<std::vector<Scalar>>()), ToScalar);
    } else {
      payload.emplace_hint(payload.end(), field, ToScalar(value));
    }
  }
  return payload;
}

std::span<const Scalar> EntriesOf(const PayloadValue& value) {
  if (const auto* scalar = std::get_if<Scalar>(&value)) return {scalar, 1};
  return std::get<std::vector<Scalar>>(value);
}

ScalarKind KindOf(const Scalar& value) {
  if (std::holds_alternative<bool>(value)) return ScalarKind::kBool;
  return std::holds_alternative<std::string>(value) ? ScalarKind::kString : ScalarKind::kNumber;
}

std::weak_ordering Compare(const Scalar& a, const Scalar& b) {
  if (KindOf(a) != KindOf(b)) return KindOf(a) <=> KindOf(b);
  if (const auto* text = std::get_if<std::string>(&a)) return *text <=> std::get<std::string>(b);
  if (const auto* flag = std::get_if<bool>(&a)) return *flag <=> std::get<bool>(b);
  const auto* whole_a = std::get_if<int64_t>(&a);
  const auto* whole_b = std::get_if<int64_t>(&b);
  if (whole_a != nullptr && whole_b != nullptr) return *whole_a <=> *whole_b;
  if (whole_a != nullptr) return CompareNumbers(*whole_a, std::get<double>(b));
  if (whole_b != nullptr) return 0 <=> CompareNumbers(*whole_b, std::get<double>(a));
  return CompareNumbers(std::get<double>(a), std::get<double>(b));
}

}  // namespace robustnn
