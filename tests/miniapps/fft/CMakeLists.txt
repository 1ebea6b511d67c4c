roofbeam_add_test(fft_plan_test LIBRARIES roofbeam_fft SOURCES butterflies_test.cpp plan_test.cpp)
roofbeam_add_test(fft_solver_test LIBRARIES roofbeam_fft RANKS 1 2 3 6 7
  SOURCES calls_test.cpp solver_test.cpp ${PROJECT_SOURCE_DIR}/miniapps/fft/app/verify.cpp)
roofbeam_add_kernels(fft_solver_test TARGETS emulated512 SOURCES ${PROJECT_SOURCE_DIR}/miniapps/fft/cpu/kernels/passes.cpp)
