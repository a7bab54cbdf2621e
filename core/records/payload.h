#ifndef ROBUSTNN_CORE_RECORDS_PAYLOAD_H_
#define ROBUSTNN_CORE_RECORDS_PAYLOAD_H_

#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace robustnn {

using Scalar = std::variant<bool, int64_t, double, std::string>;
using PayloadValue = std::variant<Scalar, std::vector<Scalar>>;
// The values stored beside a point's vector, by field.
using Payload = std::map<std::string, PayloadValue>;

// A payload as MessagePack, which is how it is held and stored. It is empty if there are no fields.
using EncodedPayload = std::string;

EncodedPayload EncodePayload(const Payload& payload);
// Throws on bytes that EncodePayload did not make.
Payload DecodePayload(std::string_view encoded);

// The value itself, or what its list holds.
std::span<const Scalar> EntriesOf(const PayloadValue& value);

// Values of different kinds are never equal. Integers and doubles are one kind.
enum class ScalarKind : uint8_t { kBool, kNumber, kString };
ScalarKind KindOf(const Scalar& value);

// Orders by kind, then by value, with no rounding between integers and doubles. Neither may be NaN.
std::weak_ordering Compare(const Scalar& a, const Scalar& b);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RECORDS_PAYLOAD_H_
