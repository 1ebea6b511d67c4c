roofbeam_add_library(mg
  coefficients.cpp
  convergence.cpp
  direct_solver.cpp
  exchange.cpp
  flux_balance.cpp
  model/forecast.cpp
  kernels/dispatch.cpp
  level.cpp
  plain_residual.cpp
  plan.cpp
  model/grid_sums.cpp
  model/regions.cpp
  options.cpp
  verdict.cpp
  route.cpp
  sensitivity.cpp
  solver.cpp
  solver_error_bound.cpp
  solver_fields.cpp
  stages.cpp
  stencil.cpp
  wavefront.cpp
  weights.cpp)
target_link_libraries(roofbeam_mg PUBLIC roofbeam_core PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
roofbeam_add_kernels(roofbeam_mg SOURCES kernels/rows.cpp)
roofbeam_add_program(mg app/main.cpp app/app.cpp app/job.cpp app/request.cpp)
