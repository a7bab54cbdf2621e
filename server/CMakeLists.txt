find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
# The CMake package would also demand the development files of curl and civetweb.
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-pull)
find_library(GRPC_REFLECTION_LIBRARY grpc++_reflection REQUIRED)

add_library(robustnn_server STATIC
  admission_gate.cc
  available_cpus.cc
  available_memory.cc
  call_metrics.cc
  call_runner.cc
  caller_watch.cc
  cgroup.cc
  flags.cc
  grpc_endpoint.cc
  handlers.cc
  listen_address.cc
  logging.cc
  metrics_endpoint.cc
  printable.cc
  state_collector.cc
  wire_collections.cc
  wire_distance.cc
  wire_search.cc
  wire_vectors.cc)
target_compile_definitions(robustnn_server PUBLIC ROBUSTNN_VERSION="${PROJECT_VERSION}")
target_link_libraries(robustnn_server
  PUBLIC robustnn_core robustnn_proto PkgConfig::prometheus absl::statusor absl::strings fmt::fmt spdlog::spdlog
  PRIVATE CLI11::CLI11 ${GRPC_REFLECTION_LIBRARY})

add_executable(robustnn-server main.cc)
target_link_libraries(robustnn-server PRIVATE robustnn_server robustnn_health_proto absl::synchronization)
# Only reflection reads the descriptors of the two services, by name, so the linker would drop them.
set_property(TARGET robustnn-server PROPERTY LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,robustnn_proto,robustnn_health_proto")
