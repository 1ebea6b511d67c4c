add_library(roofbeam_mg STATIC
  app.cpp
  coefficients.cpp
  convergence.cpp
  direct_solver.cpp
  exchange.cpp
  forecast.cpp
  kernels/dispatch.cpp
  level.cpp
  plain_residual.cpp
  plan.cpp
  route.cpp
  solve_job.cpp
  solver.cpp
  solver_fields.cpp
  stages.cpp
  stencil.cpp
  wavefront.cpp
  weights.cpp)
target_link_libraries(roofbeam_mg PUBLIC roofbeam_common PRIVATE Eigen3::Eigen)
roofbeam_add_kernels(roofbeam_mg SOURCES kernels/rows.cpp)

add_executable(roofbeam-mg main.cpp)
target_link_libraries(roofbeam-mg PRIVATE roofbeam_mg)
install(TARGETS roofbeam-mg)
