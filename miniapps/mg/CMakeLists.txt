roofbeam_add_library(mg
  app.cpp
  coefficients.cpp
  convergence.cpp
  direct_solver.cpp
  exchange.cpp
  flux_balance.cpp
  forecast.cpp
  job.cpp
  kernels/dispatch.cpp
  level.cpp
  plain_residual.cpp
  plan.cpp
  model/grid_sums.cpp
  model/regions.cpp
  request.cpp
  route.cpp
  sensitivity.cpp
  solver.cpp
  solver_error_bound.cpp
  solver_fields.cpp
  stages.cpp
  stencil.cpp
  wavefront.cpp
  weights.cpp)
target_link_libraries(roofbeam_mg PUBLIC roofbeam_common PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
roofbeam_add_kernels(roofbeam_mg SOURCES kernels/rows.cpp)
roofbeam_add_program(mg main.cpp)
