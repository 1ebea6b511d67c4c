roofbeam_add_library(fft
  app.cpp
  axis_transform.cpp
  fftw_lines.cpp
  forecast.cpp
  job.cpp
  kernels/dispatch.cpp
  plan.cpp
  model/regions.cpp
  request.cpp
  solver.cpp
  storage.cpp
  transpose.cpp
  verify.cpp
  wisdom.cpp)
target_link_libraries(roofbeam_fft PUBLIC roofbeam_common PRIVATE roofbeam::fftw3)
roofbeam_add_kernels(roofbeam_fft SOURCES kernels/passes.cpp)
roofbeam_add_program(fft main.cpp)
