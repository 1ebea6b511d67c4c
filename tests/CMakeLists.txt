include(MpiTests)

add_library(roofbeam_mpi_test_main STATIC support/mpi_main.cpp)
target_link_libraries(roofbeam_mpi_test_main PUBLIC roofbeam_core GTest::gtest)

add_subdirectory(common)
add_subdirectory(models)
add_subdirectory(miniapps/probe)
add_subdirectory(miniapps/fft)
add_subdirectory(miniapps/mg)
add_subdirectory(miniapps/fmm)
add_subdirectory(miniapps/combi)
add_subdirectory(miniapps/ci)
add_subdirectory(api)
