roofbeam_add_test(mg_plan_test LIBRARIES roofbeam_mg SOURCES plan_test.cpp)
roofbeam_add_test(mg_solver_test LIBRARIES roofbeam_mg RANKS 1 2 3 7 12 SOURCES calls_test.cpp guesses_test.cpp parcel_post_test.cpp seam_test.cpp solver_test.cpp)
roofbeam_add_kernels(mg_solver_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/mg/cpu/kernels/rows.cpp)

roofbeam_add_test(mg_aggregates_test LIBRARIES roofbeam_mg RANKS 1 2 3 7 12 SOURCES aggregate_kernels_test.cpp aggregates_test.cpp)
roofbeam_add_kernels(mg_aggregates_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/mg/aggregates/cpu/kernels/loops.cpp)
add_executable(benchmark_fields benchmark_fields.cpp)
set_target_properties(benchmark_fields PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(benchmark_fields PRIVATE roofbeam_mg)
