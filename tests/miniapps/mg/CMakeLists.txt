roofbeam_add_test(mg_plan_test LIBRARIES roofbeam_mg SOURCES plan_test.cpp)
roofbeam_add_test(mg_solver_test LIBRARIES roofbeam_mg RANKS 1 2 3 7 12 SOURCES calls_test.cpp seam_test.cpp solver_test.cpp)
roofbeam_add_kernels(mg_solver_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/mg/cpu/kernels/rows.cpp)
