find_package(Protobuf MODULE REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(grpcpp REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# robustnn_proto_library(NAME ROOT dir MESSAGES a/b.proto ... [SERVICES a/c.proto ...])
# Paths are relative to ROOT. Files under SERVICES also get gRPC stubs.
function(robustnn_proto_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ROOT" "MESSAGES;SERVICES")
  set(out ${PROJECT_BINARY_DIR}/generated)
  set(inputs ${arg_MESSAGES} ${arg_SERVICES})
  list(TRANSFORM inputs REPLACE "\\.proto$" ".pb" OUTPUT_VARIABLE stems)
  list(TRANSFORM arg_SERVICES REPLACE "\\.proto$" ".grpc.pb" OUTPUT_VARIABLE stubs)
  list(APPEND stems ${stubs})
  list(TRANSFORM stems PREPEND ${out}/)
  list(TRANSFORM stems APPEND .cc OUTPUT_VARIABLE sources)
  list(TRANSFORM stems APPEND .h OUTPUT_VARIABLE headers)
  list(TRANSFORM inputs PREPEND ${arg_ROOT}/)
  file(MAKE_DIRECTORY ${out})
  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND protobuf::protoc -I${arg_ROOT} --cpp_out=${out} --grpc_out=${out}
            --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${inputs}
    DEPENDS ${inputs})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf PkgConfig::grpcpp)
endfunction()

robustnn_proto_library(robustnn_proto
  ROOT ${CMAKE_CURRENT_SOURCE_DIR}
  MESSAGES
    robustnn/v1/cluster.proto
    robustnn/v1/collections.proto
    robustnn/v1/distance.proto
    robustnn/v1/operations.proto
    robustnn/v1/payload.proto
    robustnn/v1/points.proto
    robustnn/v1/recommend.proto
    robustnn/v1/search.proto
    robustnn/v1/shards.proto
    robustnn/v1/vectors.proto
  SERVICES robustnn/v1/service.proto)

# gRPC implements health without its descriptors, and grpcurl cannot call it without them.
find_path(GRPC_PROTO_ROOT grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
robustnn_proto_library(robustnn_health_proto ROOT ${GRPC_PROTO_ROOT} MESSAGES grpc/health/v1/health.proto)
