roofbeam_add_test(common_test LIBRARIES roofbeam_common
  SOURCES box_test.cpp disturbance_test.cpp files_test.cpp launcher_test.cpp npy_header_test.cpp option_test.cpp
    progress_display_test.cpp scans_test.cpp statistics_test.cpp system_test.cpp text_test.cpp thread_team_test.cpp)
roofbeam_add_test(parallel_test LIBRARIES roofbeam_common RANKS 1 2 3 7
  SOURCES array_file_test.cpp communicator_test.cpp exchange_test.cpp node_sharing_test.cpp profiler_test.cpp run_test.cpp
    sparse_exchange_test.cpp)
if(papi_FOUND AND sde_FOUND)
  roofbeam_add_test(counters_test LIBRARIES roofbeam_common roofbeam::sde RANKS 1 3 SOURCES counters_test.cpp)
  # PAPI looks for the software events' library among the program's symbols.
  target_link_options(counters_test PRIVATE -rdynamic)
endif()
add_subdirectory(tables)
