# The shared library. Only what include/roofbeam declares is visible in it.
add_library(roofbeam SHARED $<TARGET_OBJECTS:roofbeam_shipped>)
set_target_properties(roofbeam PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(roofbeam PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${roofbeam_prefix}include>)
# CMake refuses a feature of C++ in a user's folder that has no C++, if another folder has.
target_compile_features(roofbeam INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
# A user's project may have no C++, without which CMake cannot find MPI::MPI_CXX.
target_link_libraries(roofbeam PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX> $<INSTALL_INTERFACE:roofbeam::mpi>
                      PRIVATE roofbeam_core)
# It may have left a call for the program's exit, so it is never unloaded.
target_link_options(roofbeam PRIVATE LINKER:--exclude-libs=ALL,-z,nodelete)
target_compile_options(roofbeam INTERFACE ${roofbeam_recorded_flags})
install(TARGETS roofbeam EXPORT roofbeam DESTINATION ${roofbeam_prefix}lib)

add_subdirectory(measure)
if(ROOFBEAM_SIMGRID)
  return()  # Simulated ranks would share the solvers' state.
endif()

target_sources(roofbeam PRIVATE
  caller_grid.cpp
  engine.cpp
  gpu_room.cpp
  mpi_start.cpp
  poisson_engine.cpp
  solver.cpp
  thread_settings.cpp)

# roofbeam_add_solver(<source> <the solver's library>)
function(roofbeam_add_solver source library)
  target_sources(roofbeam PRIVATE ${source})
  target_link_libraries(roofbeam PRIVATE ${library})
endfunction()

# FFT
roofbeam_add_solver(poisson_fft.cpp roofbeam_fft)

# Multigrid
roofbeam_add_solver(poisson_multigrid.cpp roofbeam_mg)

# FMM
roofbeam_add_solver(fmm.cpp roofbeam_fmm)

# Combination
roofbeam_add_solver(combination.cpp roofbeam_combi)
target_sources(roofbeam PRIVATE component_grid.cpp)

# Shell model
roofbeam_add_solver(shell_model.cpp roofbeam_ci)
