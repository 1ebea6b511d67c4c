roofbeam_add_library(models
  datasheet.cpp
  machine.cpp
  machine_file.cpp
  machine_schema.cpp
  message_pricing.cpp
  network.cpp
  pricing.cpp
  routing.cpp
  toml.cpp
  what_if.cpp)
target_link_libraries(roofbeam_models PUBLIC roofbeam_base)

# The readers check a file against the schema that users get.
foreach(name machine datasheet)
  set(schema_file ${PROJECT_SOURCE_DIR}/schemas/${name}.schema.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema_file})
  file(READ ${schema_file} schema)
  string(REPLACE "\n" " " ${name}_schema "${schema}")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/machine_schema_text.hpp CONTENT [[
#define ROOFBEAM_MACHINE_SCHEMA R"json(@machine_schema@)json"
#define ROOFBEAM_DATASHEET_SCHEMA R"json(@datasheet_schema@)json"
]] @ONLY)
target_include_directories(roofbeam_models PRIVATE ${PROJECT_BINARY_DIR})
if(ROOFBEAM_SIMGRID)
  return()
endif()

add_subdirectory(fitting)
add_subdirectory(laws)
add_subdirectory(whole)

add_library(roofbeam_projection STATIC
  projection/costs.cpp
  projection/methods.cpp
  projection/projection.cpp
  projection/system.cpp)
target_link_libraries(roofbeam_projection PUBLIC roofbeam_models)
