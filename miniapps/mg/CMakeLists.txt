roofbeam_add_library(mg
  backend.cpp
  coefficients.cpp
  convergence.cpp
  cpu/flux_balance.cpp
  cpu/kernels/dispatch.cpp
  cpu/level_tables.cpp
  cpu/operations.cpp
  cpu/packing.cpp
  cpu/plain_residual.cpp
  cpu/stages.cpp
  cpu/stencil.cpp
  cpu/transposing.cpp
  cpu/wavefront.cpp
  direct_solver.cpp
  exchange/cell_exchange.cpp
  grid_level.cpp
  model/forecast.cpp
  model/grid_sums.cpp
  model/regions.cpp
  options.cpp
  outcome.cpp
  plan/couplings.cpp
  plan/plan.cpp
  plan/routes.cpp
  plan/sensitivity.cpp
  plan/weights.cpp
  solver.cpp
  solver_error_bound.cpp
  solver_fields.cpp
  solver_mixed.cpp
  solver_verdict.cpp)
target_link_libraries(roofbeam_mg PUBLIC roofbeam_core PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
roofbeam_add_kernels(roofbeam_mg SOURCES cpu/kernels/rows.cpp)
roofbeam_add_program(mg app/app.cpp app/job.cpp app/main.cpp app/request.cpp)
