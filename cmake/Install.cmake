# What `cmake --install` delivers: the programs, the protos, and find_package(robustnn).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/robustnn)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/robustnn)

# The storage library brings the rest of the engine with it.
set_target_properties(robustnn_storage PROPERTIES EXPORT_NAME engine)
set_target_properties(robustnn_client PROPERTIES EXPORT_NAME client)
target_compile_features(robustnn_core PUBLIC cxx_std_20)
target_compile_features(robustnn_client PUBLIC cxx_std_20)

install(TARGETS robustnn-server robustnn_cli)
install(TARGETS robustnn_client robustnn_core robustnn_health_proto robustnn_proto robustnn_storage
        EXPORT robustnn INCLUDES DESTINATION ${headers})
install(DIRECTORY core DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
install(DIRECTORY client/cpp DESTINATION ${headers}/client FILES_MATCHING PATTERN *.h)
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/robustnn DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
install(DIRECTORY proto/robustnn DESTINATION ${CMAKE_INSTALL_DATADIR}/robustnn/proto)

install(EXPORT robustnn NAMESPACE robustnn:: FILE robustnn-targets.cmake DESTINATION ${package})
write_basic_package_version_file(robustnn-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/robustnn-config.cmake ${PROJECT_BINARY_DIR}/robustnn-config-version.cmake DESTINATION ${package})
