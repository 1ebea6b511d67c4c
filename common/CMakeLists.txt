# What needs no MPI, and so serves the models and the kernels too.
roofbeam_add_library(base
  base/node_traffic.cpp
  base/option.cpp
  base/pattern.cpp
  base/region_model.cpp
  base/rounds.cpp
  base/text.cpp
  base/thread_bound.cpp
  io/drafts.cpp
  io/files.cpp
  io/json_file.cpp
  io/npy_header.cpp
  measure/statistics.cpp
  poisson/problem.cpp
  simd/instruction_set.cpp)
target_include_directories(roofbeam_base PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include/roofbeam> $<INSTALL_INTERFACE:include>)
target_compile_features(roofbeam_base PUBLIC cxx_std_20)
target_link_libraries(roofbeam_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json)

# What the solvers stand on.
roofbeam_add_library(core
  io/array_file.cpp
  io/box_reader.cpp
  io/npy_field.cpp
  measure/clock.cpp
  measure/core_use.cpp
  measure/counter_choice.cpp
  measure/disturbance.cpp
  measure/energy.cpp
  measure/process_age.cpp
  measure/profiler.cpp
  measure/summary.cpp
  measure/transfers.cpp
  parallel/communicator.cpp
  parallel/exchange.cpp
  parallel/lost_ranks.cpp
  parallel/node_memory.cpp
  parallel/node_pipes.cpp
  parallel/node_window.cpp
  parallel/open_windows.cpp
  parallel/redistribution.cpp
  parallel/scans.cpp
  parallel/signal.cpp
  parallel/sparse_exchange.cpp
  parallel/thread_team.cpp
  parallel/window_pages.cpp
  poisson/built_in.cpp
  poisson/field_options.cpp
  poisson/problem_options.cpp
  poisson/right_hand_side.cpp
  record/about.cpp
  record/build_info.cpp
  record/environment.cpp
  record/record.cpp
  record/table.cpp
  record/user_build.cpp
  system/array.cpp
  system/gpu_placement.cpp
  system/memory.cpp
  system/placement.cpp
  system/rehearsal.cpp
  system/simulation.cpp
  system/target.cpp
  system/topology.cpp)
target_link_libraries(roofbeam_core PUBLIC roofbeam_base MPI::MPI_CXX OpenMP::OpenMP_CXX PRIVATE roofbeam::hwloc ${CMAKE_DL_LIBS})

# The frame of a program, which lies above the models. No solver links it.
roofbeam_add_library(common
  app/command_line.cpp
  app/config_file.cpp
  app/launcher.cpp
  app/part_clock.cpp
  app/program.cpp
  app/progress_display.cpp
  app/publish.cpp
  app/repeats.cpp
  app/run.cpp
  app/run_options.cpp
  app/run_plan.cpp)
target_link_libraries(roofbeam_common PUBLIC roofbeam_core roofbeam_models PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
target_compile_options(roofbeam_common INTERFACE ${roofbeam_recorded_flags})

add_library(roofbeam_shipped OBJECT record/shipped.cpp)
target_link_libraries(roofbeam_shipped PRIVATE roofbeam_base)

add_subdirectory(io/tables)

set_source_files_properties(measure/counters_papi.cpp record/build_info.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(papi_FOUND)
  target_sources(roofbeam_core PRIVATE measure/counters_papi.cpp)
  target_link_libraries(roofbeam_core PRIVATE roofbeam::papi)
else()
  target_sources(roofbeam_core PRIVATE measure/counters_absent.cpp)
endif()

if(ROOFBEAM_SIMGRID)
  target_sources(roofbeam_core PRIVATE system/simulation_simgrid.cpp)
else()
  target_sources(roofbeam_core PRIVATE system/simulation_absent.cpp)
endif()

roofbeam_add_cuda(roofbeam_core SOURCES gpu/stream.cpp FOR_CUDA gpu/cuda_runtime.cpp gpu/cuda_stream.cpp
                  FOR_EMULATION gpu/emulation/runtime.cpp gpu/emulation/threads.cpp CUDA_LIBRARIES CUDA::cudart_static)
if(ROOFBEAM_CUDA STREQUAL EMULATED)
  target_link_libraries(roofbeam_core PRIVATE roofbeam::boost_context)
elseif(ROOFBEAM_CUDA STREQUAL OFF)
  target_sources(roofbeam_core PRIVATE system/gpu_absent.cpp)
  set_source_files_properties(system/gpu_absent.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

set(commit_header ${PROJECT_BINARY_DIR}/generated/commit.hpp)
add_custom_target(roofbeam_commit BYPRODUCTS ${commit_header}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_header}
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteCommit.cmake VERBATIM)
add_dependencies(roofbeam_core roofbeam_commit)
string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${OpenMP_CXX_FLAGS}" ROOFBEAM_FLAGS)
configure_file(record/build_settings.hpp.in ${PROJECT_BINARY_DIR}/generated/build_settings.hpp @ONLY)
target_include_directories(roofbeam_core PRIVATE ${PROJECT_BINARY_DIR})
