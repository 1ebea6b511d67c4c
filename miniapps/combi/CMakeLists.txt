roofbeam_add_library(combi
  backend.cpp
  combiner.cpp
  cpu/batches.cpp
  cpu/interpolation.cpp
  cpu/kernels/dispatch.cpp
  cpu/operations.cpp
  cpu/row_lists.cpp
  cpu/task_graph.cpp
  cpu/threaded_sweeps.cpp
  cpu/visits.cpp
  exchange/box_exchange.cpp
  exchange/counterpart_sum.cpp
  exchange/ghosts.cpp
  exchange/joint_reducer.cpp
  exchange/membership.cpp
  exchange/team_reducer.cpp
  grid.cpp
  grid_set.cpp
  model/forecast.cpp
  model/regions.cpp
  model/split_axes.cpp
  model/stepping.cpp
  model/threads.cpp
  options.cpp
  outcome.cpp
  plan/axis_points.cpp
  plan/choices.cpp
  plan/field_part.cpp
  plan/footprints.cpp
  plan/groups.cpp
  plan/new_coefficients.cpp
  plan/plan.cpp
  plan/scheme.cpp
  plan/strided_box.cpp
  plan/sweep_schedule.cpp
  solver.cpp
  solver_recovery.cpp
  task.cpp
  task_guard.cpp)
target_link_libraries(roofbeam_combi PUBLIC roofbeam_core)
roofbeam_add_kernels(roofbeam_combi SOURCES cpu/kernels/sweeps.cpp)
roofbeam_add_program(combi app/app.cpp app/inspection.cpp app/job.cpp app/line_steps.cpp app/main.cpp
                     app/request.cpp app/separable.cpp app/tasks.cpp)
