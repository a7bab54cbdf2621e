find_package(rapidcheck REQUIRED)
find_package(ZLIB REQUIRED)

robustnn_test(client_test
  SOURCES
    client_test.cc
    coordinate_file_test.cc
    json_test.cc
    printer_test.cc
    queries_test.cc
    ratings_test.cc
    recall_test.cc
    standardize_test.cc
    table_test.cc
    vector_file_test.cc
  LIBRARIES robustnn_verbs rapidcheck fmt::fmt ZLIB::ZLIB)

# The example in docs/cli.md. tests/e2e/test_cli_docs.py runs it and compares it with the page.
add_executable(client_example example.cc)
target_link_libraries(client_example PRIVATE robustnn_client)
