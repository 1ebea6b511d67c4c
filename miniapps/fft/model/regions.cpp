#include "miniapps/fft/model/regions.hpp"

#include <cmath>
#include <functional>
#include <numeric>

namespace roofbeam::models {
namespace {

/// `count` ranks, or chunks, that each have `size` items.
struct Class {
  Index size;
  Index count;
};

/// An even split has parts of at most two sizes, so sums over any number of ranks take constant time.
std::array<Class, 2> split(Index items, Index parts) {
  return {Class{items / parts + 1, items % parts}, Class{items / parts, parts - items % parts}};
}

/// The size of the part at this position of an even split.
Index part_size(Index items, Index parts, Index position) {
  return items / parts + (position < items % parts ? 1 : 0);
}

/// A run of positions along the process grid, alike in how they split two axes.
struct Stretch {
  Index first_size;
  Index second_size;
  Index count;
};

std::array<Stretch, 3> split_both(Index first, Index second, Index parts) {
  const std::array cuts{Index{0}, std::min(first % parts, second % parts),
                        std::max(first % parts, second % parts), parts};
  std::array<Stretch, 3> stretches{};
  for (int i = 0; i < 3; ++i) {
    stretches[i] = {part_size(first, parts, cuts[i]), part_size(second, parts, cuts[i]),
                    cuts[i + 1] - cuts[i]};
  }
  return stretches;
}

/// A rank's part of each axis: x and y as cells, y and z as modes.
struct Parts {
  Index x, y, y_modes, z_modes;
};

RegionModel sum_over_ranks(const FftSetup& setup, const char* name,
                           const std::function<Work(const Parts&)>& work_of) {
  const auto& [x, y, z] = setup.axes;
  RegionModel model{.path = std::string(job_region) + '/' + name, .working_set_bytes = setup.array_bytes};
  for (const Stretch& row : split_both(x.cells, y.cells, setup.rows)) {
    for (const Stretch& column : split_both(y.cells, z.cells, setup.columns)) {
      if (row.count == 0 || column.count == 0) continue;
      const Work work = work_of({row.first_size, column.first_size, row.second_size, column.second_size});
      model.total += row.count * column.count * work;
      if (work.flops + work.bytes + work.message_bytes >
          model.busiest.flops + model.busiest.bytes + model.busiest.message_bytes) {
        model.busiest = work;
      }
    }
  }
  return model;
}

Index butterfly_flops(Index radix) {
  if (radix % 2 == 1) return 2 * (radix * radix - 1);
  const auto levels = static_cast<Index>(std::log2(radix));
  return 2 * radix * levels + (radix == 8 ? 8 : 0);
}

/// Every pass but the last multiplies by twiddle factors. A convolution of length m is two transforms and m
/// products, and takes in the first value with two sums.
Index complex_fft_flops(const std::vector<int>& radices, const FftAxis& axis) {
  const auto product = [](const std::vector<int>& factors) {
    return std::accumulate(factors.begin(), factors.end(), Index{1}, std::multiplies());
  };
  Index flops = 0;
  for (const int& radix : radices) {
    const auto inner = axis.convolutions.find(radix);
    const Index butterfly = inner == axis.convolutions.end()
                                ? butterfly_flops(radix)
                                : 2 * complex_fft_flops(inner->second, axis) + 6 * product(inner->second) + 4;
    flops +=
        product(radices) / radix * (butterfly + (&radix == &radices.back() ? 0 : Index{6} * (radix - 1)));
  }
  return flops;
}

/// Modes come in pairs k, n - k, but for k = 0 and n / 2.
Index paired_modes(Index cells) { return (cells - 1) / 2 * 2; }

/// An addition and a division for each mode. The project's kernels take one reciprocal for two lines, at
/// the price of three products, and on a periodic axis share it within a pair of modes.
Index green_flops(const FftAxis& axis) {
  if (axis.by_fftw) return 2 * axis.cells;
  const Index paired = paired_modes(axis.cells);
  return 2 * (axis.cells - paired) + (axis.periodic ? 5 * paired / 2 : 4 * paired);
}

/// Reads and writes each value once.
Work pass(const FftAxis& axis, Index lines) {
  return {.flops = lines * fft_line_flops(axis), .bytes = 2 * lines * axis.cells * double_bytes};
}

/// One block of a transpose.
Work block(const FftSetup& setup, Index planes, Index plane_values) {
  Work work;
  for (const Class& chunk : split(planes, setup.chunks)) {
    const Index bytes = chunk.size * setup.pitch(plane_values) * double_bytes;
    const Index messages =
        setup.all_to_all ? std::min<Index>(bytes, 1) : ceil_div(bytes, longest_message_bytes);
    work += chunk.count * Work{.messages = messages, .message_bytes = bytes};
  }
  return work;
}

/// A block to every member of the group but the sender, whose own part of the split axis is `mine`.
Work to_group(Index cells, Index members, Index mine, const std::function<Work(Index theirs)>& block_for) {
  Work work = -1 * block_for(mine);
  for (const Class& peers : split(cells, members)) work += peers.count * block_for(peers.size);
  return work;
}

}  // namespace

Index fft_line_flops(const FftAxis& axis) {
  const Index n = axis.cells;
  if (axis.by_fftw) return std::llround(2.5 * static_cast<double>(n) * std::log2(n));
  Index flops = complex_fft_flops(axis.radices, axis);  // It serves two lines.
  // Separating them takes 2 flops for each mode, and the rotation to a cosine transform 6 for a paired one.
  flops += 2 * n + (axis.periodic ? 0 : 6 * paired_modes(n));
  return flops / 2;
}

std::vector<RegionModel> fft_regions(const FftSetup& setup) {
  const FftAxis& x = setup.axes[0];
  const FftAxis& y = setup.axes[1];
  const FftAxis& z = setup.axes[2];
  const auto z_pass = [&](const Parts& mine) { return pass(z, mine.x * mine.y); };
  const auto y_pass = [&](const Parts& mine) { return pass(y, mine.x * mine.z_modes); };
  const auto fused_pass = [&](const Parts& mine) { return z_pass(mine) + Work{.flops = y_pass(mine).flops}; };
  const auto x_pass = [&](const Parts& mine) {
    const Index lines = mine.y_modes * mine.z_modes;
    return pass(x, lines) + Work{.flops = lines * (fft_line_flops(x) + green_flops(x))};
  };
  const auto z_to_y = [&](const Parts& mine) {
    return to_group(z.cells, setup.columns, mine.z_modes,
                    [&](Index theirs) { return block(setup, mine.x, mine.y * theirs); });
  };
  const auto y_to_z = [&](const Parts& mine) {
    return to_group(y.cells, setup.columns, mine.y,
                    [&](Index theirs) { return block(setup, mine.x, theirs * mine.z_modes); });
  };
  const auto y_to_x = [&](const Parts& mine) {
    return to_group(y.cells, setup.rows, mine.y_modes,
                    [&](Index theirs) { return block(setup, mine.x, theirs * mine.z_modes); });
  };
  const auto x_to_y = [&](const Parts& mine) {
    return to_group(x.cells, setup.rows, mine.x,
                    [&](Index theirs) { return block(setup, theirs, mine.y_modes * mine.z_modes); });
  };

  std::vector<RegionModel> regions;
  const auto add_pass = [&](bool happens, const char* name, const auto& work_of, Index calls) {
    if (!happens) return;
    regions.push_back(sum_over_ranks(setup, name, work_of));
    regions.back().calls = calls;
  };
  const auto add_transpose = [&](const char* name, const auto& work_of, Index members, Index stride) {
    if (members == 1) return;
    add_pass(true, name, work_of, setup.chunks);
    Pattern pattern{.bytes = real(regions.back().busiest.message_bytes),
                    .axes = groups_of(members, stride, setup.rows * setup.columns)};
    if (setup.all_to_all) pattern.at_once = 1;
    regions.back().patterns = {pattern};
  };
  const Index z_calls = setup.columns > 1 ? setup.chunks : 1;
  const Index y_calls = setup.rows > 1 ? setup.chunks : 1;
  add_pass(!setup.fused, "forward_z", z_pass, z_calls);
  add_transpose("transpose_zy", z_to_y, setup.columns, 1);
  add_pass(!setup.fused, "forward_y", y_pass, y_calls);
  add_pass(setup.fused, "forward_zy", fused_pass, y_calls);
  add_transpose("transpose_yx", y_to_x, setup.rows, setup.columns);
  add_pass(true, "solve_x", x_pass, 1);
  add_transpose("transpose_xy", x_to_y, setup.rows, setup.columns);
  add_pass(setup.fused, "backward_yz", fused_pass, y_calls);
  add_pass(!setup.fused, "backward_y", y_pass, y_calls);
  add_transpose("transpose_yz", y_to_z, setup.columns, 1);
  add_pass(!setup.fused, "backward_z", z_pass, z_calls);
  return regions;
}

}  // namespace roofbeam::models
