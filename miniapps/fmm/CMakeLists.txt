roofbeam_add_library(fmm
  accuracy/acceptance.cpp
  accuracy/checked_charges.cpp
  accuracy/ewald.cpp
  accuracy/likely_errors.cpp
  accuracy/norms.cpp
  accuracy/reference_sums.cpp
  arguments.cpp
  background.cpp
  direct_check.cpp
  exchange/halo.cpp
  exchange/migration.cpp
  exchange/outline.cpp
  far_field.cpp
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
  options.cpp
  outcome.cpp
  periodic_images.cpp
  point_store.cpp
  model/census.cpp
  model/forecast.cpp
  model/method.cpp
  model/regions.cpp
  problem/built_in.cpp
  settings.cpp
  solver.cpp
  summation.cpp
  tree/census.cpp
  tree/lists.cpp
  tree/neighbours.cpp
  tree/partition.cpp
  tree/root.cpp
  tree/sorter.cpp
  tree/tree.cpp
  tree/work_estimate.cpp)
target_link_libraries(roofbeam_fmm PUBLIC roofbeam_core PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> roofbeam::fftw3)
roofbeam_add_kernels(roofbeam_fmm SOURCES kernels/kernels.cpp)
roofbeam_add_program(fmm app/app.cpp app/forecast.cpp app/job.cpp app/main.cpp app/particles.cpp app/request.cpp)
roofbeam_mark_hot_loops(roofbeam_fmm operators/matrix.cpp)
