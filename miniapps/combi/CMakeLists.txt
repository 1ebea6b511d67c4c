roofbeam_add_library(combi
  axis_points.cpp
  combiner.cpp
  exchange/block_exchange.cpp
  exchange/ghosts.cpp
  exchange/joint_reducer.cpp
  exchange/team_reducer.cpp
  field.cpp
  grid.cpp
  grid_set.cpp
  kernels/dispatch.cpp
  model/forecast.cpp
  model/regions.cpp
  options.cpp
  outcome.cpp
  plan/choices.cpp
  plan/groups.cpp
  plan/new_coefficients.cpp
  plan/plan.cpp
  plan/scheme.cpp
  solver.cpp
  solver_recovery.cpp
  task_guard.cpp)
target_link_libraries(roofbeam_combi PUBLIC roofbeam_core)
roofbeam_add_kernels(roofbeam_combi SOURCES kernels/sweeps.cpp)
roofbeam_add_program(combi app/app.cpp app/inspection.cpp app/job.cpp app/main.cpp app/request.cpp app/tasks.cpp)
