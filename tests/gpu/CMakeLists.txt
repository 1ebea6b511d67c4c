# With the shared library's own objects, so that it and the tests have one emulated GPU.
roofbeam_add_test(gpu_test RANKS 1 2 3
  LIBRARIES roofbeam_fft roofbeam_mg roofbeam_fmm roofbeam_combi roofbeam_ci
  SOURCES ci_test.cpp fft_test.cpp fmm_test.cpp library_test.cpp mg_test.cpp ${PROJECT_SOURCE_DIR}/miniapps/ci/app/direct_row.cpp
          $<TARGET_OBJECTS:roofbeam>)
add_custom_target(gpu_tests DEPENDS gpu_test)

if(ROOFBEAM_CUDA STREQUAL EMULATED)
  set_property(TEST gpu_test_on_2 APPEND PROPERTY ENVIRONMENT ROOFBEAM_EMULATE_BACKWARD=1)
  roofbeam_add_test(gpu_emulation_test LIBRARIES roofbeam_fft roofbeam_mg roofbeam_fmm roofbeam_ci SOURCES emulation_test.cpp)
  add_dependencies(gpu_tests gpu_emulation_test)
endif()
