set(roofbeam_warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    -Wno-missing-field-initializers -Wnon-virtual-dtor)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${roofbeam_warnings}>")
