# Compiled with the tests too, so that it keeps up with the server and is linted.
add_library(request_fuzzing OBJECT examples.cc request_fuzzer.cc request_maker.cc)
target_link_libraries(request_fuzzing PUBLIC robustnn_server)
add_library(file_fuzzing OBJECT file_fuzzer.cc)
target_link_libraries(file_fuzzing PUBLIC robustnn_files)

if(ROBUSTNN_FUZZ)
  add_executable(request-fuzzer)
  target_link_libraries(request-fuzzer PRIVATE request_fuzzing)
  target_link_options(request-fuzzer PRIVATE -fsanitize=fuzzer)
  add_executable(file-fuzzer)
  target_link_libraries(file-fuzzer PRIVATE file_fuzzing)
  target_link_options(file-fuzzer PRIVATE -fsanitize=fuzzer)
  # hnswlib copies its labels through unaligned pointers, which only Clang reports.
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/core/index/graph_builder.cc
                      ${PROJECT_SOURCE_DIR}/core/index/guaranteed_index.cc
               TARGET_DIRECTORY robustnn_core APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=alignment)
endif()
