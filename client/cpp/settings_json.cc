#include "client/cpp/settings_json.h"

#include "client/cpp/json_values.h"
#include "core/runtime/status_macros.h"
#include "google/protobuf/util/json_util.h"

namespace robustnn::client {

bool IsSettingsJson(std::string_view text) {
  const size_t key = text.find_first_not_of(" \t", 1);
  return text.starts_with('{') && key != std::string_view::npos && text.substr(key).starts_with(R"("settings")");
}

absl::StatusOr<v1::CollectionSettings> ParseSettings(std::string_view text) {
  ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  if (json.size() != 1 || !json.contains("settings") || !json["settings"].is_object()) {
    return MustBe("a line of settings", R"({"settings":{...}} and nothing else)", json);
  }
  v1::CollectionSettings settings;
  const auto parsed = google::protobuf::util::JsonStringToMessage(json["settings"].dump(), &settings);
  if (parsed.ok()) return settings;
  return absl::InvalidArgumentError("the settings cannot be read: " + std::string(parsed.message()));
}

absl::StatusOr<std::string> SettingsJson(const v1::CollectionSettings& settings) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string text;
  const auto printed = google::protobuf::util::MessageToJsonString(settings, &text, options);
  if (!printed.ok()) return absl::InternalError(printed.ToString());
  // This puts the keys in order, which protobuf does not for a map.
  ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  return R"({"settings":)" + json.dump() + '}';
}

}  // namespace robustnn::client
