roofbeam_add_test(tables_test LIBRARIES roofbeam_core
                  SOURCES columns_test.cpp molecular_formats_test.cpp text_table_test.cpp)
