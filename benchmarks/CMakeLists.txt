set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)

add_executable(region-cost region_cost.cpp)
target_link_libraries(region-cost PRIVATE roofbeam_common)

add_executable(streaming-peer streaming_peer.cpp)
target_link_libraries(streaming-peer PRIVATE roofbeam_common)
target_compile_options(streaming-peer PRIVATE -march=native)

if(fftw3_mpi_FOUND AND fftw3_omp_FOUND)
  add_executable(fftw-peer fftw_peer.cpp)
  target_link_libraries(fftw-peer PRIVATE roofbeam_common roofbeam::fftw3_mpi roofbeam::fftw3_omp roofbeam::fftw3)
  # The peer's own loops get the best that this CPU has, as the project's kernels do.
  target_compile_options(fftw-peer PRIVATE -march=native)
endif()

if(HYPRE_FOUND)
  add_executable(hypre-peer hypre_peer.cpp)
  target_link_libraries(hypre-peer PRIVATE roofbeam_common roofbeam::HYPRE)
endif()

add_executable(cpp-caller callers/caller.cpp)
add_executable(c-caller callers/caller.c)
target_link_libraries(cpp-caller PRIVATE roofbeam)
target_link_libraries(c-caller PRIVATE roofbeam)
if(TARGET roofbeam_fortran)
  find_package(MPI QUIET COMPONENTS Fortran)
  if(MPI_Fortran_HAVE_F90_MODULE)
    add_executable(fortran-caller callers/caller.f90)
    target_link_libraries(fortran-caller PRIVATE roofbeam_fortran MPI::MPI_Fortran)
    set_target_properties(fortran-caller PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endif()
