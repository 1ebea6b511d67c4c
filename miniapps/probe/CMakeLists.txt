add_library(roofbeam_probe STATIC dispatch.cpp messages.cpp node.cpp timing.cpp)
target_link_libraries(roofbeam_probe PUBLIC roofbeam_common)
roofbeam_add_kernels(roofbeam_probe SOURCES kernels.cpp)

add_executable(roofbeam-probe main.cpp)
target_link_libraries(roofbeam-probe PRIVATE roofbeam_probe)
install(TARGETS roofbeam-probe)
