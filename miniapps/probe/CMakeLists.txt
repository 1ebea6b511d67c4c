roofbeam_add_library(probe consistency.cpp dispatch.cpp messages.cpp node.cpp sharing.cpp survey.cpp timing.cpp)
target_link_libraries(roofbeam_probe PUBLIC roofbeam_common)
roofbeam_add_kernels(roofbeam_probe SOURCES kernels.cpp)
roofbeam_add_program(probe main.cpp)
