#ifndef ROBUSTNN_CLIENT_CPP_JSON_VALUES_H_
#define ROBUSTNN_CLIENT_CPP_JSON_VALUES_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "nlohmann/json.hpp"
#include "robustnn/v1/payload.pb.h"

// What the JSON forms of points and filters share. Internal to the library.
namespace robustnn::client {

using Json = nlohmann::json;

// Refuses a repeated key, which would hide a condition or a value, and nesting deeper than any filter's.
absl::StatusOr<Json> ParseJson(std::string_view text);

// INVALID_ARGUMENT: "`where` must be `what`, not ...".
absl::Status MustBe(std::string_view where, std::string_view what, const Json& found);

// A string, number or boolean. A number is an integer unless it has a point or an exponent.
absl::StatusOr<v1::Value> ToScalar(const Json& json, std::string_view where);

// A string, or a whole number as its digits.
absl::StatusOr<std::string> ToId(const Json& json, std::string_view where);

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_JSON_VALUES_H_
