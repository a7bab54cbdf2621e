find_package(cereal REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

add_library(robustnn_core STATIC
  collection/catalog.cc
  collection/checks.cc
  collection/collection.cc
  collection/contents.cc
  collection/index_files.cc
  collection/indexer.cc
  collection/memory_budget.cc
  collection/merge_policy.cc
  collection/patching.cc
  collection/point_reads.cc
  collection/reassembly.cc
  collection/recall_audit.cc
  collection/recommender.cc
  collection/record_checks.cc
  collection/replica.cc
  collection/schema.cc
  collection/search_result.cc
  collection/searcher.cc
  collection/segment_builder.cc
  collection/segment_list.cc
  collection/snapshot_file.cc
  collection/snapshots.cc
  collection/stored_forms.cc
  collection/write_pacer.cc
  distance/budget.cc
  distance/capped_kernels.cc
  distance/capped_query.cc
  distance/coordinate_names.cc
  distance/costs.cc
  distance/gap_kernels.cc
  distance/knapsack.cc
  distance/query.cc
  distance/resolved_distance.cc
  distance/vectors.cc
  index/calibration.cc
  index/calibrator.cc
  index/codebook.cc
  index/coded_query.cc
  index/coded_search.cc
  index/embedding.cc
  index/graph_builder.cc
  index/graph_codes.cc
  index/guarantee.cc
  index/guaranteed_index.cc
  index/index_search.cc
  index/insertion_order.cc
  index/link_repair.cc
  index/point_set.cc
  index/probes.cc
  index/refill.cc
  index/saved_index.cc
  index/scan.cc
  index/segment.cc
  index/segment_index.cc
  index/trial.cc
  index/twins.cc
  index/walker.cc
  records/id_column.cc
  records/matching.cc
  records/payload.cc
  records/payload_column.cc
  records/point_batch.cc
  records/row_set.cc
  records/shard.cc
  runtime/page_allocator.cc
  runtime/workers.cc
  sparse/gain_kernels.cc
  sparse/inverted_lists.cc
  sparse/mix_kernels.cc
  sparse/pooling.cc
  sparse/popularity.cc
  sparse/rating_matrix.cc
  sparse/rating_tally.cc
  sparse/ratings.cc
  sparse/sparse_query.cc
  sparse/sparse_search.cc
  storage/checked_file.cc
  storage/folders.cc
  storage/volatile_store.cc)
# Highway otherwise falls back to one-lane vectors under GCC 12, which cannot hold the kernels'
# groups of bytes. The tests run every kernel on the emulated 128-bit target.
target_compile_definitions(robustnn_core PUBLIC HWY_BROKEN_EMU128=0 HWY_WANT_AVX3_DL)
# Their vectors stay in registers only when optimised, and a sanitizer checks every one that does not.
if(ROBUSTNN_SANITIZE)
  set_source_files_properties(distance/capped_kernels.cc distance/gap_kernels.cc index/graph_builder.cc index/walker.cc
                              PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize-address-use-after-scope")
endif()
# Lets loops that compare floats be vectorised. It changes no result.
target_compile_options(robustnn_core PRIVATE -fno-trapping-math)
# A loop's last few items must be rounded as the others are.
set_source_files_properties(sparse/mix_kernels.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(robustnn_core
  PUBLIC absl::btree absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::status absl::statusor Threads::Threads
  PRIVATE absl::cleanup absl::strings absl::time cereal::cereal Eigen3::Eigen fmt::fmt hwy::hwy
          nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_subdirectory(storage)
