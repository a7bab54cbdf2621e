# RocksDB's CMake package asks for the headers of every compression library, which the shared library does not need.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RocksDB REQUIRED IMPORTED_TARGET GLOBAL rocksdb)

add_library(robustnn_storage STATIC
  commit_queue.cc
  rocks_database.cc
  rocks_env.cc
  rocks_records.cc
  rocks_store.cc
  store_folder.cc)
target_link_libraries(robustnn_storage
  PUBLIC robustnn_core
  PRIVATE absl::cleanup absl::strings fmt::fmt PkgConfig::RocksDB)
