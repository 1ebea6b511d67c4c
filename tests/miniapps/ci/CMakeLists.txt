roofbeam_add_test(ci_plan_test LIBRARIES roofbeam_ci SOURCES files_test.cpp plan_test.cpp)
roofbeam_add_test(ci_product_test LIBRARIES roofbeam_ci RANKS 1 2 3 7 11 SOURCES
                  calls_test.cpp idle_ranks_test.cpp node_tables_test.cpp product_test.cpp seam_test.cpp
                  ${PROJECT_SOURCE_DIR}/miniapps/ci/app/direct_row.cpp)
roofbeam_add_kernels(ci_product_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/ci/cpu/kernels/panels.cpp)
roofbeam_add_test(ci_search_test LIBRARIES roofbeam_ci RANKS 1 3 SOURCES search_test.cpp)
roofbeam_add_kernels(ci_search_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/ci/cpu/kernels/vector_kernels.cpp)
