roofbeam_add_library(models
  combination.cpp
  fft.cpp
  fmm.cpp
  fmm_census.cpp
  fmm_method.cpp
  grid_sums.cpp
  machine.cpp
  multigrid.cpp
  network.cpp
  patterns.cpp
  pricing.cpp
  region_model.cpp
  shell_model.cpp)
target_link_libraries(roofbeam_models PUBLIC roofbeam_base)
if(ROOFBEAM_SIMGRID)
  return()
endif()

add_library(roofbeam_fitting STATIC
  fitting/app_model.cpp
  fitting/extrapolation.cpp
  fitting/prediction.cpp
  fitting/printed.cpp
  fitting/region_fit.cpp
  fitting/runs.cpp
  fitting/solver_choice.cpp
  fitting/study_fit.cpp
  fitting/validation.cpp)
target_link_libraries(roofbeam_fitting PUBLIC roofbeam_projection PRIVATE Eigen3::Eigen)

add_library(roofbeam_projection STATIC
  projection/costs.cpp
  projection/methods.cpp
  projection/projection.cpp
  projection/system.cpp)
target_link_libraries(roofbeam_projection PUBLIC roofbeam_models)

add_executable(roofbeam-model main.cpp)
target_link_libraries(roofbeam-model PRIVATE roofbeam_fitting)
install(TARGETS roofbeam-model)
