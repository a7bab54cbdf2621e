find_package(PkgConfig REQUIRED)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
find_library(FAISS_LIBRARY faiss REQUIRED)
find_package(OpenMP REQUIRED)

add_library(bench_harness STATIC command_line.cc judge.cc measure.cc workload.cc)
target_link_libraries(bench_harness PUBLIC absl::statusor fmt::fmt PRIVATE robustnn_files)

# Each side compiles the reference distance with its own flags.
add_library(bench_engine OBJECT engine.cc reference_distance.cc reference_knapsack.cc)
target_link_libraries(bench_engine PUBLIC bench_harness robustnn_core)

add_executable(bench-ours ours.cc work.cc)
target_link_libraries(bench-ours PRIVATE bench_engine)

add_executable(bench-live live.cc)
target_link_libraries(bench-live PRIVATE bench_engine robustnn_storage)

add_executable(bench-matrix matrix.cc)
target_link_libraries(bench-matrix PRIVATE bench_engine robustnn_storage)

# The rivals get every advantage that a portable product has to forgo.
add_executable(bench-rivals
  reference_distance.cc reference_knapsack.cc rivals/blas.cc rivals/faiss.cc rivals/graph.cc rivals/main.cc rivals/scan.cc)
target_compile_options(bench-rivals PRIVATE -O3 -march=native -ffast-math)
target_link_options(bench-rivals PRIVATE -ffast-math)
target_link_libraries(bench-rivals PRIVATE bench_harness ${FAISS_LIBRARY} OpenMP::OpenMP_CXX PkgConfig::openblas)

# Faiss includes omp.h, which clang-tidy finds only if told where the compiler keeps it.
find_path(OPENMP_HEADER_FOLDER omp.h HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} REQUIRED)
set_source_files_properties(rivals/faiss.cc PROPERTIES COMPILE_OPTIONS -idirafter${OPENMP_HEADER_FOLDER})
