add_library(roofbeam_fft STATIC
  app.cpp
  axis_transform.cpp
  fftw_lines.cpp
  kernels/dispatch.cpp
  plan.cpp
  solver.cpp
  storage.cpp
  transpose.cpp
  verify.cpp
  wisdom.cpp)
target_link_libraries(roofbeam_fft PUBLIC roofbeam_common PRIVATE roofbeam::fftw3)
roofbeam_add_kernels(roofbeam_fft SOURCES kernels/passes.cpp)

add_executable(roofbeam-fft main.cpp)
target_link_libraries(roofbeam-fft PRIVATE roofbeam_fft)
install(TARGETS roofbeam-fft)
