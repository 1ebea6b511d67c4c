roofbeam_add_library(fft
  backend.cpp
  cpu/axis_transform.cpp
  cpu/fftw_lines.cpp
  cpu/kernels/dispatch.cpp
  cpu/operations.cpp
  exchange/pencils.cpp
  exchange/transpose.cpp
  model/forecast.cpp
  model/regions.cpp
  options.cpp
  plan/gpu_tiles.cpp
  plan/plan.cpp
  plan/process_grid.cpp
  plan/radices.cpp
  plan/schedule.cpp
  plan/storage.cpp
  solver.cpp
  wisdom.cpp)
target_link_libraries(roofbeam_fft PUBLIC roofbeam_core PRIVATE roofbeam::fftw3)
roofbeam_add_kernels(roofbeam_fft SOURCES cpu/kernels/passes.cpp)
roofbeam_add_cuda(roofbeam_fft SOURCES cuda/any_lines.cu cuda/axis_pass.cpp cuda/operations.cpp cuda/paired_lines.cu
                  FOR_CUDA cuda/complex_by_cufft.cpp FOR_EMULATION cuda/complex_by_fftw.cpp CUDA_LIBRARIES CUDA::cufft)
roofbeam_choose_back_end(backend.cpp)
roofbeam_add_program(fft app/app.cpp app/job.cpp app/main.cpp app/verify.cpp)
