# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_ROOFBEAM_IS_INSTALLED && cmake --build build

cmake_minimum_required(VERSION 3.21)
project(fortran_examples LANGUAGES Fortran)

find_package(roofbeam REQUIRED)

add_executable(simplest simplest.f90)
target_link_libraries(simplest PRIVATE roofbeam::fortran)

add_executable(pressure pressure.f90)
target_link_libraries(pressure PRIVATE roofbeam::fortran)
