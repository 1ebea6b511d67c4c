# What other projects find with find_package(roofbeam), and the archives that CPack makes.

include(CMakePackageConfigHelpers)

install(DIRECTORY common miniapps models DESTINATION include/roofbeam FILES_MATCHING PATTERN *.hpp)
install(DIRECTORY include/roofbeam DESTINATION include)
install(DIRECTORY docs examples machines schemas studies DESTINATION share/roofbeam)
install(FILES README.md DESTINATION share/roofbeam)
install(EXPORT roofbeam NAMESPACE roofbeam:: FILE roofbeam-targets.cmake DESTINATION lib/cmake/roofbeam)
configure_file(cmake/roofbeam-config.cmake.in roofbeam-config.cmake @ONLY)
write_basic_package_version_file(roofbeam-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/roofbeam-config.cmake ${PROJECT_BINARY_DIR}/roofbeam-config-version.cmake
        DESTINATION lib/cmake/roofbeam)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MPI+OpenMP solvers that measure and model where their time goes")
set(CPACK_SOURCE_IGNORE_FILES "/build/" "/\\\\.[^c]" "__pycache__")
# Without the Python environment, which belongs to one machine.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};roofbeam;${CMAKE_INSTALL_DEFAULT_COMPONENT_NAME};/")
include(CPack)
