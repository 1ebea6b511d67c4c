target_sources(roofbeam_base PRIVATE
  column_choice.cpp
  column_names.cpp
  extended_xyz.cpp
  lammps_dump.cpp
  plain_table.cpp
  pqr.cpp
  table_fields.cpp
  table_header.cpp
  text_table.cpp)
target_sources(roofbeam_core PRIVATE row_file.cpp threaded_reading.cpp)
