# Runs during installation. It installs the headers of the C++ layer under the public API: those that users
# include, and all that these include in turn.

file(GLOB pending RELATIVE "${roofbeam_source}" "${roofbeam_source}/miniapps/*/solver.hpp")
list(APPEND pending common/app/run.hpp common/app/mini_app.hpp common/measure/summary.hpp common/system/array.hpp)
set(reached "")
while(pending)
  list(POP_FRONT pending header)
  list(APPEND reached ${header})
  cmake_path(GET header PARENT_PATH folder)
  file(INSTALL "${roofbeam_source}/${header}" DESTINATION "${CMAKE_INSTALL_PREFIX}/include/roofbeam/${folder}")

  file(STRINGS "${roofbeam_source}/${header}" included REGEX "^#include \"(common|miniapps|models)/")
  list(TRANSFORM included REPLACE "^#include \"([^\"]*)\".*" "\\1")
  list(APPEND pending ${included})
  list(REMOVE_ITEM pending ${reached})
endwhile()
