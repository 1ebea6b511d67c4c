add_library(roofbeam_fmm STATIC
  app.cpp
  background.cpp
  built_in.cpp
  direct_check.cpp
  ewald.cpp
  exchange/halo.cpp
  exchange/migration.cpp
  exchange/outline.cpp
  far_field.cpp
  forecast.cpp
  kernels/dispatch.cpp
  near_field.cpp
  operators/far_images.cpp
  operators/harmonics.cpp
  operators/m2l_compressed.cpp
  operators/m2l_fft.cpp
  operators/m2l_taylor.cpp
  operators/matrix.cpp
  operators/operators.cpp
  operators/surface_fit.cpp
  particles.cpp
  point_store.cpp
  request.cpp
  settings.cpp
  solver.cpp
  sum_job.cpp
  tree/census.cpp
  tree/lists.cpp
  tree/neighbours.cpp
  tree/partition.cpp
  tree/root.cpp
  tree/sorter.cpp
  tree/tree.cpp
  tree/work_estimate.cpp)
target_link_libraries(roofbeam_fmm PUBLIC roofbeam_common PRIVATE Eigen3::Eigen roofbeam::fftw3)
roofbeam_add_kernels(roofbeam_fmm SOURCES kernels/kernels.cpp)

add_executable(roofbeam-fmm main.cpp)
target_link_libraries(roofbeam-fmm PRIVATE roofbeam_fmm)
install(TARGETS roofbeam-fmm)
