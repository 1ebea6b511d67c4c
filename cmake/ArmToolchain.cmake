# Cross-compiles for 64-bit Arm, against the libraries that scripts/arm-root unpacks into build/arm-root.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

cmake_path(SET arm_root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/arm-root)
set(CMAKE_FIND_ROOT_PATH ${arm_root})
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_LIBDIR} ${arm_root}/none)
set(arm_libraries ${arm_root}/usr/lib/aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${arm_libraries}:${arm_root}/lib/aarch64-linux-gnu)
set(CMAKE_SKIP_RPATH ON)  # The emulator finds the libraries.

# The host's mpicxx would name the host's library.
set(MPI_SKIP_COMPILER_WRAPPER ON)
set(MPI_CXX_HEADER_DIR ${arm_root}/usr/include/aarch64-linux-gnu/mpich CACHE PATH "")
set(MPI_CXX_LIB_NAMES mpich CACHE STRING "")
set(MPI_mpich_LIBRARY ${arm_libraries}/libmpich.so CACHE FILEPATH "")
