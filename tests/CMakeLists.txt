find_package(GTest REQUIRED)
include(GoogleTest)

# robustnn_test(NAME SOURCES ... LIBRARIES ...) builds one GoogleTest binary and registers its tests.
function(robustnn_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  # Test code is slow to optimise and spends its time in the libraries.
  target_compile_options(${name} PRIVATE -O1)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(core)
add_subdirectory(storage)
add_subdirectory(server)
add_subdirectory(client)

# A guide builds these against the installed package. This only gives the linter their compile commands.
add_library(cpp_examples OBJECT EXCLUDE_FROM_ALL ../examples/cpp/embedded.cc ../examples/cpp/remote.cc)
target_link_libraries(cpp_examples PRIVATE robustnn_client robustnn_storage)
