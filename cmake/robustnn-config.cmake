# Gives the targets robustnn::client and robustnn::engine. They are static, so they need what they were built with.
include(CMakeFindDependencyMacro)
foreach(dependency IN ITEMS absl cereal Eigen3 fmt hwy nlohmann_json PkgConfig Protobuf Threads ZLIB)
  find_dependency(${dependency})
endforeach()
pkg_check_modules(grpcpp REQUIRED QUIET IMPORTED_TARGET grpc++)
pkg_check_modules(libpq REQUIRED QUIET IMPORTED_TARGET libpq)
pkg_check_modules(RocksDB REQUIRED QUIET IMPORTED_TARGET rocksdb)

include(${CMAKE_CURRENT_LIST_DIR}/robustnn-targets.cmake)
