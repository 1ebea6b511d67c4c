# roofbeam_add_test(<name> SOURCES <files> LIBRARIES <targets> [RANKS <counts>])
# A GoogleTest program. With RANKS, it runs under MPI once on each count, with two threads on each rank.
function(roofbeam_add_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES;RANKS" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest roofbeam::rapidcheck)
  set(seeded "RC_PARAMS=seed=1")
  if(NOT arg_RANKS)
    target_link_libraries(${name} PRIVATE GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT ${seeded} TIMEOUT 600)
    return()
  endif()
  target_link_libraries(${name} PRIVATE roofbeam_mpi_test_main)
  # More ranks than cores, for Open MPI 4 and 5. Other libraries ignore these.
  set(crowded OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
      PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
      OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      OMP_WAIT_POLICY=passive)
  foreach(ranks IN LISTS arg_RANKS)
    add_test(NAME ${name}_on_${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${name}>)
    set_tests_properties(${name}_on_${ranks} PROPERTIES
                         ENVIRONMENT "${seeded};${crowded};OMP_NUM_THREADS=2" PROCESSORS ${ranks} TIMEOUT 900)
  endforeach()
endfunction()
