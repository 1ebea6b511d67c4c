roofbeam_add_test(models_test LIBRARIES roofbeam_fitting SOURCES fit_test.cpp node_traffic_test.cpp pricing_test.cpp)

# Machines and networks
roofbeam_add_test(machines_test LIBRARIES roofbeam_models SOURCES routing_test.cpp what_if_test.cpp)

# Laws
roofbeam_add_test(laws_test LIBRARIES roofbeam_laws SOURCES laws_test.cpp)

# Whole runs
roofbeam_add_test(whole_test LIBRARIES roofbeam_fitting SOURCES whole_test.cpp)
