# The package loads libroofbeam.so from its own folder, so one copy serves every Python.
file(GLOB sources CONFIGURE_DEPENDS roofbeam/*.py roofbeam/py.typed)

if(SKBUILD)
  # A wheel can hold no links, so the library goes by one name.
  set_property(TARGET roofbeam PROPERTY VERSION)
  set_property(TARGET roofbeam PROPERTY SOVERSION)
  install(TARGETS roofbeam DESTINATION roofbeam COMPONENT wheel)
  install(FILES ${sources} DESTINATION roofbeam COMPONENT wheel)
  return()
endif()

# In the build tree as in an installation, python/ lies beside lib/.
set(package ${PROJECT_BINARY_DIR}/python/roofbeam)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../lib/libroofbeam.so ${package}/libroofbeam.so SYMBOLIC)
install(FILES ${sources} ${package}/libroofbeam.so DESTINATION python/roofbeam)
