add_library(robustnn_client STATIC client.cc vectors.cc)
target_link_libraries(robustnn_client PUBLIC robustnn_proto absl::statusor PRIVATE robustnn_health_proto fmt::fmt)
