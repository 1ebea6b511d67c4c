# The C interface is part of the shared library.
add_library(roofbeam_c OBJECT
  calls.cpp
  combination.cpp
  fmm.cpp
  poisson.cpp
  shell_model.cpp)
set_target_properties(roofbeam_c PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(roofbeam_c PRIVATE roofbeam_base MPI::MPI_CXX)
target_sources(roofbeam PRIVATE $<TARGET_OBJECTS:roofbeam_c>)
