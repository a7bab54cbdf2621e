robustnn_test(storage_test
  SOURCES
    change_encoding_test.cc
    commit_queue_test.cc
    contents.cc
    faulty_disk.cc
    postgres_catalog_test.cc
    postgres_server.cc
    postgres_store_test.cc
    rocks_damage_test.cc
    rocks_disk_test.cc
    store_contract.cc
  LIBRARIES robustnn_storage PkgConfig::RocksDB)
set_property(SOURCE postgres_server.cc PROPERTY COMPILE_DEFINITIONS
  ROBUSTNN_POSTGRES_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/scratch-postgres"
  ROBUSTNN_POSTGRES_CACHE="${CMAKE_CURRENT_BINARY_DIR}")
