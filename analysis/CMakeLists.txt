add_executable(roofbeam-model gpu_models.cpp main.cpp predicting.cpp printed.cpp solver_choice.cpp)
target_link_libraries(roofbeam-model PRIVATE roofbeam_fitting)
install(TARGETS roofbeam-model)
