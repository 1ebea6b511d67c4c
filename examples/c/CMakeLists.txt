# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_ROOFBEAM_IS_INSTALLED && cmake --build build

cmake_minimum_required(VERSION 3.21)
project(c_examples LANGUAGES C)

find_package(roofbeam REQUIRED)

add_executable(simplest simplest.c)
target_link_libraries(simplest PRIVATE roofbeam::roofbeam)

add_executable(leapfrog leapfrog.c)
target_link_libraries(leapfrog PRIVATE roofbeam::roofbeam)
