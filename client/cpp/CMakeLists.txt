add_library(robustnn_client STATIC
  client.cc
  connection.cc
  consistency.cc
  filter_json.cc
  json_values.cc
  point_json.cc
  settings_json.cc
  uploader.cc
  vectors.cc)
target_link_libraries(robustnn_client
  PUBLIC robustnn_proto absl::statusor
  PRIVATE robustnn_health_proto absl::strings fmt::fmt nlohmann_json::nlohmann_json)
