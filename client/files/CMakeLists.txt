find_package(ZLIB REQUIRED)

add_library(robustnn_files STATIC
  array_reader.cc
  coordinate_file.cc
  idx_header.cc
  input_file.cc
  json_lines_reader.cc
  line_reader.cc
  npy_header.cc
  number_type.cc
  text_rows.cc
  vector_file.cc)
target_link_libraries(robustnn_files PUBLIC robustnn_client PRIVATE absl::strings fmt::fmt ZLIB::ZLIB)
