# What other projects find with find_package(roofbeam) or pkg-config, and the archives that CPack makes.

include(CMakePackageConfigHelpers)

install(DIRECTORY include/roofbeam DESTINATION include)
install(CODE "set(roofbeam_source [[${PROJECT_SOURCE_DIR}]])" SCRIPT ${CMAKE_CURRENT_LIST_DIR}/InstallHeaders.cmake)
install(DIRECTORY docs examples machines schemas studies DESTINATION share/roofbeam PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION share/roofbeam)

# The MPI that the library was built with, for users in any language. Nobody needs its bindings for C++.
set(roofbeam_mpi_libraries ${MPI_CXX_LIBRARIES})
list(FILTER roofbeam_mpi_libraries EXCLUDE REGEX "/libmpi[^/]*cxx[^/]*$")

install(EXPORT roofbeam NAMESPACE roofbeam:: FILE roofbeam-targets.cmake DESTINATION lib/cmake/roofbeam)
install(EXPORT roofbeam_archives NAMESPACE roofbeam:: FILE roofbeam-archives.cmake DESTINATION lib/cmake/roofbeam)
configure_file(cmake/roofbeam-config.cmake.in roofbeam-config.cmake @ONLY)
write_basic_package_version_file(roofbeam-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/roofbeam-config.cmake ${PROJECT_BINARY_DIR}/roofbeam-config-version.cmake
        DESTINATION lib/cmake/roofbeam)

include(PkgConfigFile)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MPI+OpenMP solvers that measure and model where their time goes")
set(CPACK_SOURCE_IGNORE_FILES "/build/" "/\\\\.[^c]" "__pycache__")
# Without the Python environment, which belongs to one machine.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};roofbeam;${CMAKE_INSTALL_DEFAULT_COMPONENT_NAME};/")
include(CPack)
