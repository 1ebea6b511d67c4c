#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam {

/// What stands before the values in a NumPy `.npy` file of float32 or float64.
struct NpyHeader {
  std::vector<Index> shape;
  Index element_bytes = double_bytes;
  bool swap_bytes = false;
  bool fortran_order = false;
  Index data_offset = 0;
};

/// Whether the file starts as one does, whatever its name. Throws InputError if it cannot be read.
bool is_npy_file(const std::filesystem::path& path);

/// Throws InputError for any other file, and for one whose length does not match its header.
NpyHeader read_npy_header(const std::filesystem::path& path);

/// The header of a float64 array in C order.
std::string format_npy_header(const std::vector<Index>& shape);

}  // namespace roofbeam
