#include "common/io/npy_field.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "common/base/errors.hpp"
#include "common/io/array_file.hpp"
#include "common/io/box_reader.hpp"
#include "common/parallel/redistribution.hpp"
#include "common/parallel/scans.hpp"
#include "common/parallel/sparse_exchange.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

/// The least box around those of all ranks.
Box hull_of_boxes(const Communicator& world, const Box& mine) {
  std::array<Index, 6> ends{};
  ends.fill(-std::numeric_limits<Index>::max());
  if (volume(mine) > 0)
    ends = {-mine[0].begin, mine[0].end, -mine[1].begin, mine[1].end, -mine[2].begin, mine[2].end};
  world.all_reduce(ends, Reduction::max);
  if (ends[1] < 0) return {};
  return {Range{-ends[0], ends[1]}, {-ends[2], ends[3]}, {-ends[4], ends[5]}};
}

/// Whether the box lies in short runs among other ranks' values, so that by itself a rank would make a call
/// for every few values, or read much of the file.
bool is_finely_interleaved(const NpyHeader& header, const Box& box, const Box& hull) {
  constexpr Index short_run_bytes = 16'384;
  constexpr Index tolerated_excess = 4;
  const Index run = run_in_file(header, box);
  return run < volume(box) && run * header.element_bytes < short_run_bytes &&
         tolerated_excess * run < run_in_file(header, hull);
}

/// Each rank reads its share of the hull, a piece at a time, and sends the values to those who want them.
void read_and_pass_on(const Communicator& world, const std::filesystem::path& path, const NpyHeader& header,
                      const Box& hull, const Box& box, std::span<double> values) {
  constexpr Index values_in_a_round = Index{1} << 18;
  const BoxPieces pieces(header, hull, values_in_a_round);
  const auto piece_of = [&](int reader, Index round) {
    const Range own = share(pieces.count(), world.size(), reader);
    return round < own.size() ? pieces[own.begin + round] : Box{};
  };
  const Index rounds = ceil_div(pieces.count(), world.size());
  std::vector<Addressed<Redistribution::Overlap>> asked;
  for (int reader = 0; reader < world.size(); ++reader) {
    Index cells = 0;
    for (Index round = 0; round < rounds; ++round) cells += volume(common_part(box, piece_of(reader, round)));
    if (cells > 0) asked.push_back({reader, {world.rank(), box}});
  }
  const std::vector<Redistribution::Overlap> askers = deliver(world, asked, {0, world.size()});

  Profiler unseen(omp_get_max_threads());  // It is all part of the caller's reading.
  Buffer<double> buffer;
  for (Index round = 0; round < rounds; ++round) {
    Redistribution::Side wanted{.box = box};
    Redistribution::Side read{.box = piece_of(world.rank(), round)};
    for (const auto& note : asked) wanted.meet(to_int(note.to), piece_of(to_int(note.to), round));
    for (const auto& [asker, cells] : askers) read.meet(asker, cells);
    const Range held{0, volume(read.box)};
    world.agree([&] {
      buffer.hold(held.size());
      read_own_box(path, header, read.box, buffer.part(held));
    });
    Redistribution(world, unseen, std::move(wanted), std::move(read)).to_caller(buffer.part(held), values);
  }
}

}  // namespace

std::string format_position(const Box& box, Index n, std::size_t axes) {
  const Shape at = cell_at(box, n);
  return fmt::format("[{}]", fmt::join(std::span(at).first(std::min(axes, at.size())), ", "));
}

void read_box(const Communicator& world, const std::filesystem::path& path, const NpyHeader& header,
              const Box& box, std::span<double> values) {
  world.agree([&] {
    if (is_simulated())
      throw InputError(fmt::format("cannot read '{}': a simulated run takes no .npy file", path.string()));
    require_box_within(with_three_axes(header.shape), box, std::ssize(values));
  });
  const Box hull = hull_of_boxes(world, box);
  if (world.first_rank_where(is_finely_interleaved(header, box, hull)) < world.size()) {
    read_and_pass_on(world, path, header, hull, box, values);
  } else {
    world.agree([&] { read_own_box(path, header, box, values); });
  }
}

void read_field(const Communicator& world, const std::filesystem::path& path, const NpyHeader& header,
                const Box& box, std::span<double> values) {
  read_box(world, path, header, box, values);
  world.agree([&] {
    if (const std::optional<Index> bad = first_not_finite(values.first(volume(box)))) {
      throw InputError(fmt::format("'{}' holds a value that is not finite: {} at {}", path.string(),
                                   values[*bad], format_position(box, *bad, header.shape.size())));
    }
  });
}

Index npy_file_bytes(const std::vector<Index>& shape) {
  return std::ssize(format_npy_header(shape)) +
         std::accumulate(shape.begin(), shape.end(), double_bytes, std::multiplies());
}

void write_box(const Communicator& world, const std::filesystem::path& path, const std::vector<Index>& shape,
               const Box& box, std::span<const double> values) {
  Shape whole{};
  world.agree([&] { whole = with_three_axes(shape); });
  write_array_file(world, path, format_npy_header(shape), whole, box, {values});
}

}  // namespace roofbeam
