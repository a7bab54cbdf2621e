find_package(PkgConfig REQUIRED)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)

add_library(bench_harness STATIC command_line.cc judge.cc measure.cc workload.cc)
target_link_libraries(bench_harness PUBLIC absl::statusor fmt::fmt PRIVATE robustnn_files)

# Each binary compiles the reference distance with its own flags.
add_executable(bench-ours engine.cc ours.cc reference_distance.cc reference_knapsack.cc work.cc)
target_link_libraries(bench-ours PRIVATE bench_harness robustnn_core)

# The rivals get every advantage that a portable product has to forgo.
add_executable(bench-rivals
  reference_distance.cc reference_knapsack.cc rivals/blas.cc rivals/graph.cc rivals/main.cc rivals/scan.cc)
target_compile_options(bench-rivals PRIVATE -O3 -march=native -ffast-math)
target_link_options(bench-rivals PRIVATE -ffast-math)
target_link_libraries(bench-rivals PRIVATE bench_harness PkgConfig::openblas)
