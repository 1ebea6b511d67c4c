roofbeam_add_library(combi
  app.cpp
  axis_points.cpp
  combiner.cpp
  exchange/block_exchange.cpp
  exchange/ghosts.cpp
  exchange/joint_reducer.cpp
  exchange/team_reducer.cpp
  field.cpp
  forecast.cpp
  grid.cpp
  grid_set.cpp
  inspection.cpp
  job.cpp
  kernels/dispatch.cpp
  plan/groups.cpp
  plan/new_coefficients.cpp
  plan/plan.cpp
  plan/scheme.cpp
  model/regions.cpp
  request.cpp
  solver.cpp
  solver_recovery.cpp
  tasks.cpp)
target_link_libraries(roofbeam_combi PUBLIC roofbeam_common)
roofbeam_add_kernels(roofbeam_combi SOURCES kernels/sweeps.cpp)
roofbeam_add_program(combi main.cpp)
