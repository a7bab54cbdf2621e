# RocksDB's CMake package asks for the headers of every compression library, which the shared library does not need.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RocksDB REQUIRED IMPORTED_TARGET GLOBAL rocksdb)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET GLOBAL libpq)

add_library(robustnn_storage STATIC
  change_encoding.cc
  commit_queue.cc
  local_copy.cc
  log_follower.cc
  postgres_connection.cc
  postgres_reads.cc
  postgres_schema.cc
  postgres_store.cc
  postgres_sweeper.cc
  postgres_transaction.cc
  rocks_database.cc
  rocks_env.cc
  rocks_records.cc
  rocks_store.cc
  store_folder.cc)
target_link_libraries(robustnn_storage
  PUBLIC robustnn_core
  PRIVATE absl::cleanup absl::strings fmt::fmt PkgConfig::libpq PkgConfig::RocksDB)
