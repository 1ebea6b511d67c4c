add_library(roofbeam_ci STATIC
  app.cpp
  direct_row.cpp
  forecast.cpp
  input/int_file.cpp
  input/number_lines.cpp
  input/orbit_file.cpp
  input/snt_file.cpp
  kernels/dispatch.cpp
  physics/angular.cpp
  physics/forces.cpp
  physics/interaction.cpp
  physics/observables.cpp
  physics/space.cpp
  physics/truncation.cpp
  plan/basis.cpp
  plan/intermediates.cpp
  plan/pair_places.cpp
  plan/structure.cpp
  plan/tasks.cpp
  plan/teams.cpp
  plan/writes.cpp
  product/blocked.cpp
  product/bundles.cpp
  product/fragment_exchange.cpp
  product/jumps.cpp
  product/operator.cpp
  product/product.cpp
  product_job.cpp
  request.cpp
  spectrum/checkpoint.cpp
  spectrum/krylov.cpp
  spectrum/lanczos.cpp
  spectrum/spectrum.cpp
  spectrum/vectors.cpp)
target_link_libraries(roofbeam_ci PUBLIC roofbeam_common PRIVATE Eigen3::Eigen)
roofbeam_add_kernels(roofbeam_ci SOURCES kernels/panels.cpp)

add_executable(roofbeam-ci main.cpp)
target_link_libraries(roofbeam-ci PRIVATE roofbeam_ci)
install(TARGETS roofbeam-ci)
