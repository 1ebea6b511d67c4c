# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_ROOFBEAM_IS_INSTALLED && cmake --build build

cmake_minimum_required(VERSION 3.21)
project(cpp_examples LANGUAGES CXX)

find_package(roofbeam REQUIRED)

add_executable(simplest simplest.cpp)
target_link_libraries(simplest PRIVATE roofbeam::roofbeam)
