# ROOFBEAM_CUDA chooses what --device cuda runs on. Only the sources that these two functions are given depend on it,
# so a compiler's cache shares all others between the builds.

if(NOT ROOFBEAM_CUDA MATCHES "^(ON|OFF|EMULATED)$")
  message(FATAL_ERROR "ROOFBEAM_CUDA is ON, OFF or EMULATED, not ${ROOFBEAM_CUDA}")
endif()

if(ROOFBEAM_CUDA STREQUAL ON)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)  # Later GPUs compile the code of the last one when a program starts.
  endif()
  if(NOT DEFINED CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
    set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake knows it only from version 3.25.2 on.
  find_package(CUDAToolkit 12 REQUIRED)
endif()

# roofbeam_add_cuda(<library> SOURCES <files> [FOR_CUDA <files>] [FOR_EMULATION <files>] [CUDA_LIBRARIES <targets>])
# Adds the library's part for the GPU, unless the build has none. The .cu files among the sources hold its kernels.
function(roofbeam_add_cuda library)
  cmake_parse_arguments(arg "" "" "SOURCES;FOR_CUDA;FOR_EMULATION;CUDA_LIBRARIES" ${ARGN})
  if(ROOFBEAM_CUDA STREQUAL OFF)
    return()
  endif()
  set(kernels ${arg_SOURCES})
  list(FILTER kernels INCLUDE REGEX "\\.cu$")
  list(FILTER arg_SOURCES EXCLUDE REGEX "\\.cu$")
  if(ROOFBEAM_CUDA STREQUAL ON)
    list(APPEND arg_SOURCES ${arg_FOR_CUDA})
    list(TRANSFORM arg_CUDA_LIBRARIES REPLACE ".+" "$<LINK_ONLY:\\0>")
    target_link_libraries(${library} PRIVATE ${arg_CUDA_LIBRARIES})
    list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE headers)
    set_source_files_properties(${arg_SOURCES} PROPERTIES COMPILE_OPTIONS "${headers}")
  else()
    list(APPEND arg_SOURCES ${arg_FOR_EMULATION})
  endif()
  target_sources(${library} PRIVATE ${arg_SOURCES})
  set_source_files_properties(${arg_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  if(NOT kernels)
    return()
  endif()

  add_library(${library}_kernels OBJECT ${kernels})
  set_target_properties(${library}_kernels PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${library}_kernels PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:${library}_kernels>)
  if(ROOFBEAM_CUDA STREQUAL ON)
    set_target_properties(${library}_kernels PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
    target_compile_options(${library}_kernels PRIVATE --expt-relaxed-constexpr --extended-lambda -Xcompiler=-fopenmp
                           -Xptxas=--warn-on-spills
                           $<$<BOOL:${ROOFBEAM_REFUSE_SPILLS}>:-Xptxas=--warning-as-error>)
  else()
    set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
    # Inlining and unrolling would take longer to compile than they save the tests.
    target_compile_definitions(${library}_kernels PRIVATE ROOFBEAM_EMULATES_GPU)
    target_compile_options(${library}_kernels PRIVATE -O1 -fno-strict-aliasing)
  endif()
endfunction()

# roofbeam_choose_back_end(<source>)
# Tells the source that chooses a back end whether there is one for the GPU.
function(roofbeam_choose_back_end source)
  set_source_files_properties(${source} PROPERTIES
                              COMPILE_DEFINITIONS ROOFBEAM_HAS_CUDA=$<NOT:$<STREQUAL:${ROOFBEAM_CUDA},OFF>>)
endfunction()
