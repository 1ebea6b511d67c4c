# These link the shared library, as users do.

# Engine
roofbeam_add_test(engine_test LIBRARIES roofbeam RANKS 1 2 3 7 SOURCES engine_test.cpp)

# FFT
roofbeam_add_test(api_fft_test LIBRARIES roofbeam roofbeam_core RANKS 1 3 4 SOURCES fft_test.cpp)

# Multigrid
roofbeam_add_test(api_mg_test LIBRARIES roofbeam RANKS 1 3 5 SOURCES mg_test.cpp)

# FMM
roofbeam_add_test(api_fmm_test LIBRARIES roofbeam roofbeam_core RANKS 1 3 SOURCES fmm_test.cpp)

# Combination
roofbeam_add_test(api_combination_test LIBRARIES roofbeam RANKS 1 3 6 SOURCES combination_test.cpp)

# Shell model
roofbeam_add_test(api_shell_model_test LIBRARIES roofbeam roofbeam_base RANKS 1 2 3 7 SOURCES shell_model_test.cpp)

# The library hides these, so they are compiled again.
roofbeam_add_test(recognition_test LIBRARIES roofbeam_models SOURCES recognition_test.cpp
                  ${PROJECT_SOURCE_DIR}/api/measure/rank_grid.cpp ${PROJECT_SOURCE_DIR}/api/measure/recognition.cpp)
