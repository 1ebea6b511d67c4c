include(MpiTests)

add_library(roofbeam_mpi_test_main STATIC support/mpi_main.cpp)
target_link_libraries(roofbeam_mpi_test_main PUBLIC roofbeam_common GTest::gtest)

roofbeam_add_test(common_test LIBRARIES roofbeam_common
  SOURCES common/box_test.cpp common/files_test.cpp common/npy_header_test.cpp common/statistics_test.cpp
          common/system_test.cpp common/text_table_test.cpp common/text_test.cpp)
roofbeam_add_test(parallel_test LIBRARIES roofbeam_common RANKS 1 2 3 7
  SOURCES common/communicator_test.cpp common/profiler_test.cpp common/run_test.cpp)
if(papi_FOUND AND sde_FOUND)
  roofbeam_add_test(counters_test LIBRARIES roofbeam_common roofbeam::sde RANKS 1 3 SOURCES common/counters_test.cpp)
  # PAPI looks for the software events' library among the program's symbols.
  target_link_options(counters_test PRIVATE -rdynamic)
endif()

roofbeam_add_test(models_test LIBRARIES roofbeam_fitting SOURCES models/fit_test.cpp models/pricing_test.cpp)

roofbeam_add_test(probe_test LIBRARIES roofbeam_probe SOURCES miniapps/probe/kernels_test.cpp)
roofbeam_add_kernels(probe_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/probe/kernels.cpp)

roofbeam_add_test(fft_plan_test LIBRARIES roofbeam_fft SOURCES miniapps/fft/butterflies_test.cpp miniapps/fft/plan_test.cpp)
roofbeam_add_test(fft_solver_test LIBRARIES roofbeam_fft RANKS 1 2 3 6 7 SOURCES miniapps/fft/solver_test.cpp)
roofbeam_add_kernels(fft_solver_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/fft/kernels/passes.cpp)

roofbeam_add_test(mg_plan_test LIBRARIES roofbeam_mg SOURCES miniapps/mg/plan_test.cpp)
roofbeam_add_test(mg_solver_test LIBRARIES roofbeam_mg RANKS 1 2 3 7 12 SOURCES miniapps/mg/solver_test.cpp)
roofbeam_add_kernels(mg_solver_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/mg/kernels/rows.cpp)

roofbeam_add_test(fmm_parts_test LIBRARIES roofbeam_fmm SOURCES miniapps/fmm/kernels_test.cpp miniapps/fmm/tree_test.cpp)
roofbeam_add_kernels(fmm_parts_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/fmm/kernels/kernels.cpp)
roofbeam_add_test(fmm_solver_test LIBRARIES roofbeam_fmm RANKS 1 2 3 8 SOURCES miniapps/fmm/solver_test.cpp)

roofbeam_add_test(combi_plan_test LIBRARIES roofbeam_combi SOURCES miniapps/combi/plan_test.cpp)
roofbeam_add_test(combi_solver_test LIBRARIES roofbeam_combi RANKS 1 2 4 7 12 SOURCES miniapps/combi/solver_test.cpp)
roofbeam_add_kernels(combi_solver_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/combi/kernels/sweeps.cpp)

roofbeam_add_test(ci_plan_test LIBRARIES roofbeam_ci SOURCES miniapps/ci/files_test.cpp miniapps/ci/plan_test.cpp)
roofbeam_add_test(ci_product_test LIBRARIES roofbeam_ci RANKS 1 2 3 7 11 SOURCES miniapps/ci/product_test.cpp)
roofbeam_add_kernels(ci_product_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/ci/kernels/panels.cpp)
