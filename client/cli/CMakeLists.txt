find_package(CLI11 REQUIRED)

# Everything but argument parsing and main, so that tests can link it.
add_library(robustnn_verbs STATIC
  bench.cc
  collections.cc
  coordinate_flags.cc
  degradation.cc
  evaluate.cc
  export.cc
  flag_values.cc
  import.cc
  import_ratings.cc
  import_settings.cc
  import_target.cc
  load.cc
  operations.cc
  points.cc
  printer.cc
  progress.cc
  queries.cc
  recall.cc
  recommend.cc
  search.cc
  standardize.cc
  tune.cc
  value_text.cc)
target_link_libraries(robustnn_verbs
  PUBLIC robustnn_client robustnn_files
  PRIVATE absl::cleanup absl::strings absl::time fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
# The verbs spend their time waiting for the server.
target_compile_options(robustnn_verbs PRIVATE -O1)

add_executable(robustnn_cli command_line.cc flag_groups.cc main.cc)
set_target_properties(robustnn_cli PROPERTIES OUTPUT_NAME robustnn)
target_compile_definitions(robustnn_cli PRIVATE ROBUSTNN_VERSION="${PROJECT_VERSION}")
target_link_libraries(robustnn_cli PRIVATE robustnn_verbs absl::synchronization CLI11::CLI11 fmt::fmt)
# CLI11 is slow to optimise and runs once.
target_compile_options(robustnn_cli PRIVATE -O0)
