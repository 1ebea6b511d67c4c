if(SKBUILD)
  # pip brings the environment, and makes the command from roofbeam_command/pip_entry.py.
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/mpirun.txt "${MPIEXEC_EXECUTABLE}")
  install(DIRECTORY roofbeam_command DESTINATION . COMPONENT wheel PATTERN __pycache__ EXCLUDE)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mpirun.txt DESTINATION roofbeam_command COMPONENT wheel)
  install(TARGETS roofbeam-fft roofbeam-mg roofbeam-fmm roofbeam-combi roofbeam-ci roofbeam-probe roofbeam-model
          DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
  install(DIRECTORY ../docs ../examples ../machines ../schemas ../studies
          DESTINATION ${SKBUILD_DATA_DIR}/share/roofbeam COMPONENT wheel PATTERN __pycache__ EXCLUDE)
  return()
endif()

# The build tree mirrors an installed one: bin/roofbeam finds its package and interpreter in share/roofbeam.

configure_file(roofbeam.sh.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/roofbeam @ONLY
               FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(share ${PROJECT_BINARY_DIR}/share/roofbeam)
file(MAKE_DIRECTORY ${share})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/roofbeam_command ${share}/roofbeam_command SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/.venv ${share}/venv SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/machines ${share}/machines SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${share}/scripts SYMBOLIC)

# The mini-apps need no Python, so a failure here is only reported.
set(setup_python ${CMAKE_CURRENT_SOURCE_DIR}/setup-python)
add_custom_target(roofbeam_python ALL COMMAND ${setup_python} ${PROJECT_SOURCE_DIR}/.venv --optional VERBATIM)

install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/roofbeam TYPE BIN)
install(DIRECTORY roofbeam_command DESTINATION share/roofbeam PATTERN __pycache__ EXCLUDE)
install(PROGRAMS setup-python setup_python.py DESTINATION share/roofbeam/scripts)
install(FILES ${PROJECT_SOURCE_DIR}/pyproject.toml DESTINATION share/roofbeam)
install(CODE "execute_process(COMMAND \"${setup_python}\"
                              \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/share/roofbeam/venv\" --optional)"
        COMPONENT python_environment)
