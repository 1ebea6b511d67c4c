# What only the build for SimGrid has.

# The roofbeam command of an ordinary build starts its programs, and finds the simulator beside them.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK ${smpimain_PROGRAM} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/smpimain SYMBOLIC)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/smpimain DESTINATION ${roofbeam_prefix})

# Users find its library as they do the ordinary one, with SimGrid for their MPI.
set(MPI_CXX_INCLUDE_DIRS ${simgrid_INCLUDE_DIR}/smpi)
set(MPI_CXX_LIBRARIES ${simgrid_LIBRARY})
install(FILES include/roofbeam/measure.h DESTINATION ${roofbeam_prefix}include/roofbeam)
include(LibraryPackage)

include(HeatExamples)

# For the test of multigrid by aggregates on many ranks, since a simulated program reads no file.
add_library(benchmark_fields MODULE tests/miniapps/mg/benchmark_fields.cpp)
set_target_properties(benchmark_fields PROPERTIES PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_options(benchmark_fields PRIVATE
                    LINKER:--exclude-libs=ALL,--gc-sections,--wrap=_Znwm,--wrap=_ZdlPv,--wrap=_ZdlPvm)
target_link_libraries(benchmark_fields PRIVATE roofbeam_mg)
