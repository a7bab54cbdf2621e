cmake_minimum_required(VERSION 3.25)
project(robustnn_example LANGUAGES CXX)

find_package(robustnn 0.1 REQUIRED)

add_executable(embedded embedded.cc)
target_link_libraries(embedded PRIVATE robustnn::engine)

add_executable(remote remote.cc)
target_link_libraries(remote PRIVATE robustnn::client)
