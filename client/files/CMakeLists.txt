find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(hdf5 REQUIRED IMPORTED_TARGET hdf5-serial)

add_library(robustnn_files STATIC
  array_reader.cc
  binary_formats.cc
  cell_text.cc
  coordinate_file.cc
  hdf5_reader.cc
  idx_header.cc
  input_file.cc
  json_lines_reader.cc
  line_reader.cc
  npy_header.cc
  number_type.cc
  rating_columns.cc
  ratings_reader.cc
  record_reader.cc
  table_columns.cc
  table_reader.cc
  table_sample.cc
  table_style.cc
  text_rows.cc
  vecs_reader.cc
  vector_file.cc)
target_link_libraries(robustnn_files
  PUBLIC robustnn_client
  PRIVATE absl::flat_hash_map absl::strings fmt::fmt PkgConfig::hdf5 ZLIB::ZLIB)
