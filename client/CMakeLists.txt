find_package(nlohmann_json REQUIRED)

add_subdirectory(cpp)
add_subdirectory(files)
add_subdirectory(cli)
