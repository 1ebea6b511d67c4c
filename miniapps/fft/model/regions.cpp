#include "miniapps/fft/model/regions.hpp"

#include <cmath>
#include <functional>

#include "common/base/thread_bound.hpp"
#include "miniapps/fft/plan/gpu_tiles.hpp"
#include "miniapps/fft/plan/schedule.hpp"
#include "miniapps/fft/plan/tiles.hpp"

namespace roofbeam::fft {
namespace {

using models::RegionModel;

/// `count` ranks, or chunks, that each have `size` items.
struct SizeClass {
  Index size;
  Index count;
};

/// An even split has parts of at most two sizes, so sums over any number of ranks take constant time.
std::array<SizeClass, 2> split(Index items, Index parts) {
  return {SizeClass{items / parts + 1, items % parts}, SizeClass{items / parts, parts - items % parts}};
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
struct RankSides {
  Index x, y, y_modes, z_modes;
};

RegionModel sum_over_ranks(const Plan& plan, const char* name,
                           const std::function<Work(const RankSides&)>& work_of) {
  const auto& [x, y, z] = plan.problem().axes;
  RegionModel model{.path = std::string(models::job_region) + '/' + name};
  for (const Stretch& row : split_both(x.cells, y.cells, plan.grid().rows)) {
    for (const Stretch& column : split_both(y.cells, z.cells, plan.grid().columns)) {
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
  if (radix == 6) return 2 * butterfly_flops(3) + 3 * butterfly_flops(2);
  const auto levels = static_cast<Index>(std::log2(radix));
  return 2 * radix * levels + (radix == 8 ? 8 : 0);
}

/// Every pass but the last multiplies by twiddle factors. A convolution of length m is two transforms and m
/// products, and takes in the first value with two sums.
Index complex_fft_flops(Index length, const std::vector<int>& radices) {
  Index flops = 0;
  for (const int& radix : radices) {
    const Index m = radix > largest_butterfly ? convolution_length(radix) : 0;
    const Index butterfly =
        m == 0 ? butterfly_flops(radix) : 2 * complex_fft_flops(m, radices_of(m)) + 6 * m + 4;
    flops += length / radix * (butterfly + (&radix == &radices.back() ? 0 : Index{6} * (radix - 1)));
  }
  return flops;
}

/// Modes come in pairs k, n - k, but for k = 0 and n / 2.
Index paired_modes(Index cells) { return (cells - 1) / 2 * 2; }

/// An addition and a division for each mode. The project's kernels take one reciprocal for two lines, at
/// the price of three products, and on a periodic axis share it within a pair of modes.
Index green_flops(const Plan& plan) {
  const poisson::Axis& axis = plan.problem().axes[0];
  if (!plan.radices(0)) return 2 * axis.cells;
  const Index paired = paired_modes(axis.cells);
  return 2 * (axis.cells - paired) +
         (axis.boundary == poisson::Boundary::periodic ? 5 * paired / 2 : 4 * paired);
}

/// Of one real line, in one direction.
Index line_flops(const Plan& plan, int axis) {
  const Index n = plan.problem().axes[axis].cells;
  const auto& radices = plan.radices(axis);
  if (!radices) return std::llround(2.5 * static_cast<double>(n) * std::log2(n));
  const bool periodic = plan.problem().axes[axis].boundary == poisson::Boundary::periodic;
  Index flops = complex_fft_flops(n, *radices);  // It serves two lines.
  // Separating them takes 2 flops for each mode, and the rotation to a cosine transform 6 for a paired one.
  flops += 2 * n + (periodic ? 0 : 6 * paired_modes(n));
  return flops / 2;
}

/// Reads and writes each value once.
Work pass(const Plan& plan, int axis, Index lines) {
  return {.flops = lines * line_flops(plan, axis),
          .bytes = 2 * lines * plan.problem().axes[axis].cells * double_bytes};
}

/// What a pass along y spares for each plane: twins are not separated, and a single line skips it.
Index spared_along_y(const Plan& plan) {
  const auto [nx, ny, nz] = plan.problem().shape();
  return plan.single_line() ? nz * line_flops(plan, 1) : plan.twinned_modes(1) * ny;
}

/// The same along x, there and back, for each of y's modes. Dividing twins takes 5 flops for each complex
/// value, but 4 for the odd one out of a butterfly.
Index spared_along_x(const Plan& plan) {
  const auto& radices = plan.radices(0);
  if (!radices || plan.twinned_modes(0) == 0) return 0;
  const Index n = plan.problem().axes[0].cells;
  const Index dividing = 5 * n - radices->back() % 2 * (n / radices->back());
  return plan.twinned_modes(0) / 2 * (4 * n + 2 * green_flops(plan) - dividing);
}

/// What one peer is sent in a transpose.
Work to_peer(const Plan& plan, Index planes, Index plane_values) {
  Work work;
  for (const SizeClass& chunk : split(planes, plan.chunks())) {
    const Index bytes = chunk.size * plan.format().pitch(plane_values) * double_bytes;
    const Index messages = plan.transpose() == TransposeKind::alltoall
                               ? std::min<Index>(bytes, 1)
                               : ceil_div(bytes, longest_message_bytes);
    work += chunk.count * Work{.messages = messages, .message_bytes = bytes};
  }
  return work;
}

/// To every member of the group but the sender, whose own part of the split axis is `mine`.
Work to_group(Index cells, Index members, Index mine, const std::function<Work(Index theirs)>& sent_to) {
  Work work = -1 * sent_to(mine);
  for (const SizeClass& peers : split(cells, members)) work += peers.count * sent_to(peers.size);
  return work;
}

/// How the largest rank's threads share a pass.
struct Sharing {
  double thread_use = 1;
  Index meetings = 0;
};

/// Each of `calls` chunks of the planes has so many equal tasks, for as many of `team` as get any.
Sharing sharing_of_chunks(const Plan& plan, Index calls, int team,
                          const std::function<Index(Index)>& tasks_in) {
  ThreadPhases phases(plan.threads());
  Index meetings = 0;
  for (const SizeClass& chunks : split(plan.x_cells(0).size(), calls)) {
    phases.add_equal(real(chunks.count * chunks.size), tasks_in(chunks.size), team);
    if (team > 1 && tasks_in(chunks.size) > 1) meetings += chunks.count;
  }
  return {phases.thread_use(), meetings};
}

Sharing sharing_along_x(const Plan& plan) {
  const PencilStorage storage = storage_of(plan, 0);
  const int team = storage.tiles[0].threads;
  std::vector<double> tiles;
  for (const LinesTask& task : tasks_along_x(storage.x_lines, team))
    tiles.push_back(real(ceil_div(task.lines.size(), widest_tile)));
  ThreadPhases phases(team);
  phases.add_queue(tiles);
  return {phases.thread_use() * team / plan.threads(), team > 1 ? 1 : 0};
}

/// A pass is one launch for each chunk. Around cuFFT, each batch takes three, or five for a solve.
Sharing launches_along(const Plan& plan, int axis, Index calls) {
  if (plan.radices(axis)) return {1, calls};
  const Index lines = plan.lines_of(0)[axis];
  const Index batches =
      ceil_div(ceil_div(lines, calls), 2 * complex_lines_of_a_batch(plan.problem().axes[axis].cells, lines));
  return {1, calls * batches * (axis == 0 ? 5 : 3)};
}

}  // namespace

std::vector<RegionModel> model_regions(const Plan& plan) {
  const poisson::Axis& x = plan.problem().axes[0];
  const poisson::Axis& y = plan.problem().axes[1];
  const poisson::Axis& z = plan.problem().axes[2];
  const auto z_pass = [&](const RankSides& mine) { return pass(plan, 2, mine.x * mine.y); };
  const auto y_pass = [&](const RankSides& mine) { return pass(plan, 1, mine.x * mine.z_modes); };
  const auto fused_pass = [&](const RankSides& mine) {
    return z_pass(mine) + Work{.flops = y_pass(mine).flops - mine.x * spared_along_y(plan)};
  };
  const auto x_pass = [&](const RankSides& mine) {
    const Index lines = mine.y_modes * mine.z_modes;
    const Index back_and_dividing = lines * (line_flops(plan, 0) + green_flops(plan));
    return pass(plan, 0, lines) + Work{.flops = back_and_dividing - mine.y_modes * spared_along_x(plan)};
  };
  const auto z_to_y = [&](const RankSides& mine) {
    return to_group(z.cells, plan.grid().columns, mine.z_modes,
                    [&](Index theirs) { return to_peer(plan, mine.x, mine.y * theirs); });
  };
  const auto y_to_z = [&](const RankSides& mine) {
    return to_group(y.cells, plan.grid().columns, mine.y,
                    [&](Index theirs) { return to_peer(plan, mine.x, theirs * mine.z_modes); });
  };
  const auto y_to_x = [&](const RankSides& mine) {
    return to_group(y.cells, plan.grid().rows, mine.y_modes,
                    [&](Index theirs) { return to_peer(plan, mine.x, theirs * mine.z_modes); });
  };
  const auto x_to_y = [&](const RankSides& mine) {
    return to_group(x.cells, plan.grid().rows, mine.x,
                    [&](Index theirs) { return to_peer(plan, theirs, mine.y_modes * mine.z_modes); });
  };

  std::vector<RegionModel> regions;
  const bool is_on_gpu = plan.target().is_gpu();
  const Index array_bytes = largest_storage(plan).bytes(plan.threads());
  const auto add_pass = [&](bool happens, const char* name, const auto& work_of, Index calls,
                            Sharing sharing) {
    if (!happens) return;
    regions.push_back(sum_over_ranks(plan, name, work_of));
    regions.back().calls = calls;
    regions.back().working_set_bytes = array_bytes;
    regions.back().thread_use = sharing.thread_use;
    regions.back().meetings = sharing.meetings;
    regions.back().device = plan.target().device;
  };
  const auto add_transpose = [&](const char* name, const auto& work_of, Index members, Index stride,
                                 bool waits_for_sharers = false) {
    if (members == 1) return;
    add_pass(true, name, work_of, plan.chunks() + (waits_for_sharers ? 1 : 0), {});
    if (plan.transpose() == TransposeKind::pipelined) regions.back().mark_as_exchanged();
    regions.back().passage = models::Passage::in_place;
    models::Pattern pattern{.bytes = real(regions.back().busiest.message_bytes),
                            .axes = models::groups_of(members, stride, plan.grid().size())};
    if (plan.transpose() == TransposeKind::alltoall) pattern.at_once = 1;
    regions.back().patterns = {pattern};
  };
  // The values at the end of a line that do not fill a vector are moved singly, in and out, and the next
  // line then starts within a cache line.
  const Shape pencil = shape_of(plan.z_pencil(0));
  const Index ragged_steps = plan.radices(2) ? 4 * pencil[0] * pencil[1] * (z.cells % cache_line_doubles) : 0;
  // Unless it is lengthwise, a fused pass also moves each value into tiles and out again.
  const Index moving_steps = plan.fused() && !plan.lengthwise() ? volume(pencil) / 4 : 0;
  const auto add_z_pass = [&](bool happens, const char* name, const auto& work_of, Index calls,
                              Sharing sharing) {
    add_pass(happens, name, work_of, calls, sharing);
    if (happens && !is_on_gpu) regions.back().steps = ragged_steps + moving_steps;
  };
  const Index z_calls = plan.grid().columns > 1 ? plan.chunks() : 1;
  const Index y_calls = plan.grid().rows > 1 ? plan.chunks() : 1;
  const auto sharing_of_lines = [&](Index calls, Index in_plane) {
    return sharing_of_chunks(plan, calls, plan.team(),
                             [&](Index planes) { return ceil_div(planes * in_plane, widest_tile); });
  };
  const Sharing along_z = is_on_gpu ? launches_along(plan, 2, z_calls) : sharing_of_lines(z_calls, pencil[1]);
  const Sharing along_y =
      is_on_gpu ? launches_along(plan, 1, y_calls) : sharing_of_lines(y_calls, plan.z_modes(0).size());
  const Sharing along_x = is_on_gpu ? launches_along(plan, 0, 1) : sharing_along_x(plan);
  // Its counters are cleared first.
  const Sharing of_planes =
      is_on_gpu ? Sharing{1, 2} : sharing_of_chunks(plan, y_calls, plan.fused_team(), std::identity());
  add_z_pass(!plan.fused(), "forward_z", z_pass, z_calls, along_z);
  add_transpose("transpose_zy", z_to_y, plan.grid().columns, 1);
  add_pass(!plan.fused(), "forward_y", y_pass, y_calls, along_y);
  add_z_pass(plan.fused(), "forward_zy", fused_pass, y_calls, of_planes);
  add_transpose("transpose_yx", y_to_x, plan.grid().rows, plan.grid().columns, plan.lends_shared_pencil());
  add_pass(true, "solve_x", x_pass, 1, along_x);
  add_transpose("transpose_xy", x_to_y, plan.grid().rows, plan.grid().columns, plan.lends_shared_pencil());
  add_z_pass(plan.fused(), "backward_yz", fused_pass, y_calls, of_planes);
  add_pass(!plan.fused(), "backward_y", y_pass, y_calls, along_y);
  add_transpose("transpose_yz", y_to_z, plan.grid().columns, 1);
  add_z_pass(!plan.fused(), "backward_z", z_pass, z_calls, along_z);
  return regions;
}

}  // namespace roofbeam::fft
