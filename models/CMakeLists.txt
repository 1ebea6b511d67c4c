add_library(roofbeam_models STATIC
  fft.cpp
  machine.cpp
  pricing.cpp
  region_model.cpp)
target_link_libraries(roofbeam_models PUBLIC roofbeam_base)
