roofbeam_add_test(fmm_parts_test LIBRARIES roofbeam_fmm SOURCES kernels_test.cpp plan_test.cpp tree_test.cpp)
roofbeam_add_kernels(fmm_parts_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/fmm/cpu/kernels/kernels.cpp)
roofbeam_add_test(fmm_solver_test LIBRARIES roofbeam_fmm RANKS 1 2 3 8 SOURCES backend_test.cpp check_test.cpp
  released_example.cpp solver_test.cpp threads_test.cpp)

# test_fmm_hard_sets.py runs these.
add_executable(sum_plainly sum_plainly.cpp)
target_link_libraries(sum_plainly PRIVATE roofbeam_base)
add_executable(sum_by_library sum_by_library.cpp)
target_link_libraries(sum_by_library PRIVATE roofbeam_fmm)
set_target_properties(sum_plainly sum_by_library PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
