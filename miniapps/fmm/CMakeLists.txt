roofbeam_add_library(fmm
  accuracy/acceptance.cpp
  accuracy/checked_charges.cpp
  accuracy/foresight.cpp
  accuracy/likely_errors.cpp
  accuracy/norms.cpp
  arguments.cpp
  backend.cpp
  cpu/background.cpp
  cpu/cell_order.cpp
  cpu/charge_mesh.cpp
  cpu/crowds.cpp
  cpu/ewald.cpp
  cpu/far_field.cpp
  cpu/kernels/dispatch.cpp
  cpu/likely_errors.cpp
  cpu/list_maker.cpp
  cpu/m2l_compressed.cpp
  cpu/m2l_fft.cpp
  cpu/m2l_taylor.cpp
  cpu/near_field.cpp
  cpu/neighbour_search.cpp
  cpu/operations.cpp
  cpu/packed_operators.cpp
  cpu/point_store.cpp
  cpu/reference_sums.cpp
  cpu/rows.cpp
  cpu/sorter.cpp
  cpu/source_block.cpp
  direct_check.cpp
  exchange/courier.cpp
  exchange/halo.cpp
  exchange/migration.cpp
  exchange/peers.cpp
  exchange/team_reduction.cpp
  model/census.cpp
  model/forecast.cpp
  model/holdings.cpp
  model/regions.cpp
  model/survey.cpp
  model/thread_use.cpp
  options.cpp
  outcome.cpp
  partitioner.cpp
  periodic_images.cpp
  plan/costs.cpp
  plan/ewald_split.cpp
  plan/method.cpp
  plan/operators/compression.cpp
  plan/operators/far_images.cpp
  plan/operators/harmonics.cpp
  plan/operators/matrix.cpp
  plan/operators/surface_fit.cpp
  plan/plan.cpp
  plan/tasks.cpp
  plan/tree/dealer.cpp
  plan/tree/growth.cpp
  plan/tree/lists.cpp
  plan/tree/neighbours.cpp
  plan/tree/outline.cpp
  plan/tree/root.cpp
  plan/tree/stages.cpp
  plan/tree/tree.cpp
  plan/tree/work_estimate.cpp
  plan/tree_shape.cpp
  problem/built_in.cpp
  solver.cpp
  summation.cpp)
target_link_libraries(roofbeam_fmm PUBLIC roofbeam_core PRIVATE roofbeam::fftw3)
roofbeam_add_kernels(roofbeam_fmm SOURCES cpu/kernels/kernels.cpp)
roofbeam_add_cuda(roofbeam_fmm
  SOURCES cuda/boxes.cu cuda/far_field.cu cuda/leaves.cu cuda/likely_errors.cu cuda/near_field.cu cuda/operations.cpp
          cuda/operators.cpp cuda/packing.cu cuda/point_store.cu cuda/rows.cu cuda/sorter.cu
  FOR_CUDA cuda/products_by_cublas.cpp FOR_EMULATION cuda/products_by_loops.cpp CUDA_LIBRARIES CUDA::cublas)
roofbeam_choose_back_end(backend.cpp)
roofbeam_add_program(fmm app/app.cpp app/forecast.cpp app/job.cpp app/main.cpp app/outside.cpp app/particles.cpp
  app/request.cpp)
roofbeam_mark_hot_loops(roofbeam_fmm plan/operators/matrix.cpp)
