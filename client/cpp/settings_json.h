#ifndef ROBUSTNN_CLIENT_CPP_SETTINGS_JSON_H_
#define ROBUSTNN_CLIENT_CPP_SETTINGS_JSON_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "robustnn/v1/collections.pb.h"

// A collection's settings as one line among its points: {"settings":{"dimension":2,"distance":{"ignore":1}}}.
// The inner object is the API's CollectionSettings in protobuf's JSON form.
namespace robustnn::client {

// Whether `text` starts as such a line does.
bool IsSettingsJson(std::string_view text);
absl::StatusOr<v1::CollectionSettings> ParseSettings(std::string_view text);
absl::StatusOr<std::string> SettingsJson(const v1::CollectionSettings& settings);

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_SETTINGS_JSON_H_
