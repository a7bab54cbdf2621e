find_package(CLI11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
# The CMake package would also demand the development files of curl and civetweb.
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-pull)
find_library(GRPC_REFLECTION_LIBRARY grpc++_reflection REQUIRED)

pkg_check_modules(http REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd gnutls)

# The console's files become string literals.
set(console_entries "")
foreach(name IN ITEMS index.html console.css console.js gap_view.js image_view.js page.js)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/http/console/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND console_entries "{\"/${name}\", R\"console(${text})console\"},\n")
endforeach()
configure_file(http/console_files.cc.in console_files.cc @ONLY)

add_library(robustnn_server STATIC
  admission_gate.cc
  api_keys.cc
  available_cpus.cc
  available_memory.cc
  call_metrics.cc
  call_runner.cc
  caller_watch.cc
  cgroup.cc
  cluster/handle_shards.cc
  cluster/peers.cc
  cluster/scatter.cc
  cluster/sharded_collection.cc
  cluster/wire_shards.cc
  dispatcher.cc
  flags.cc
  gates.cc
  grpc_endpoint.cc
  grpc_exchange.cc
  grpc_service.cc
  handle_catalog.cc
  handle_points.cc
  handle_recommend.cc
  handle_search.cc
  http/http_endpoint.cc
  http/json_exchange.cc
  http/site_check.cc
  listen_address.cc
  logging.cc
  memory_plan.cc
  message_weight.cc
  methods.cc
  metrics_endpoint.cc
  printable.cc
  secret_file.cc
  state_collector.cc
  tls.cc
  wire_collections.cc
  wire_distance.cc
  wire_payload.cc
  wire_points.cc
  wire_ratings.cc
  wire_search.cc
  wire_vectors.cc
  ${CMAKE_CURRENT_BINARY_DIR}/console_files.cc)
target_compile_definitions(robustnn_server PUBLIC ROBUSTNN_VERSION="${PROJECT_VERSION}")
target_link_libraries(robustnn_server
  PUBLIC robustnn_core robustnn_proto PkgConfig::prometheus absl::statusor absl::strings fmt::fmt spdlog::spdlog
  PRIVATE absl::inlined_vector CLI11::CLI11 OpenSSL::SSL PkgConfig::http ${GRPC_REFLECTION_LIBRARY})

add_executable(robustnn-server main.cc)
target_link_libraries(robustnn-server PRIVATE robustnn_server robustnn_storage robustnn_health_proto absl::synchronization)
# Only reflection reads the descriptors of the health service, by name, so the linker would drop them.
set_property(TARGET robustnn-server PROPERTY LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,robustnn_health_proto")
