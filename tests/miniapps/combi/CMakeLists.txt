roofbeam_add_test(combi_plan_test LIBRARIES roofbeam_combi SOURCES plan_test.cpp)
roofbeam_add_test(combi_solver_test LIBRARIES roofbeam_combi RANKS 1 2 4 7 12
                  SOURCES calls_test.cpp lines_test.cpp seam_test.cpp solver_test.cpp
                          ${PROJECT_SOURCE_DIR}/miniapps/combi/app/line_steps.cpp
                          ${PROJECT_SOURCE_DIR}/miniapps/combi/app/separable.cpp
                          ${PROJECT_SOURCE_DIR}/miniapps/combi/app/tasks.cpp)
roofbeam_add_kernels(combi_solver_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/combi/cpu/kernels/sweeps.cpp)
roofbeam_add_test(combi_released_example_test LIBRARIES roofbeam_combi RANKS 6 SOURCES released_example_test.cpp)
