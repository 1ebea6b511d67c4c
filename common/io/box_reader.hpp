#pragma once

// How one rank reads a box of a `.npy` array by itself.

#include <filesystem>
#include <span>

#include "common/io/npy_header.hpp"
#include "common/parallel/box.hpp"

namespace roofbeam {

/// Missing axes are trailing ones of one cell. Throws InputError.
Shape with_three_axes(const std::vector<Index>& shape);

/// So many of the box's values follow each other in the file.
Index run_in_file(const NpyHeader& header, const Box& box);

/// Cuts a box into pieces of at most so many values, which lie in long runs both in the file and in C order.
/// Of a file in C order, each piece is one run of the box's values.
class BoxPieces {
 public:
  BoxPieces(const NpyHeader& header, const Box& box, Index most_values);

  Index count() const { return volume(counts_); }
  Index largest() const { return volume(sides_); }
  /// In the file's order.
  Box operator[](Index piece) const;

 private:
  bool fortran_order_;
  Box box_;
  Shape sides_{1, 1, 1};
  Shape counts_{};
};

/// Gives the box's values in C order, on the rank's threads. Throws InputError, on this rank alone.
void read_own_box(const std::filesystem::path& path, const NpyHeader& header, const Box& box,
                  std::span<double> values);

}  // namespace roofbeam
