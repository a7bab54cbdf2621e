find_package(hwy REQUIRED)

robustnn_test(core_test
  SOURCES
    collection/collection_test.cc
    collection/concurrency_test.cc
    collection/durability_test.cc
    collection/merge_policy_test.cc
    collection/model_test.cc
    collection/recall_audit_test.cc
    collection/upkeep_test.cc
    datasets.cc
    distance/capped_kernels_test.cc
    distance/distance_test.cc
    distance/knapsack_test.cc
    index/block_order_test.cc
    index/calibration_test.cc
    index/guarantee_test.cc
    index/masked_recall_test.cc
    index/graph_test.cc
    index/recall_test.cc
    index/trial_test.cc
    index/scan_test.cc
    properties.cc
    records/matching_test.cc
    reference.cc
    reference_filter.cc
    runtime/workers_test.cc
    sparse/pooling_test.cc
    sparse/recommend_test.cc
    sparse/sparse_search_test.cc
  LIBRARIES robustnn_storage hwy::hwy)
