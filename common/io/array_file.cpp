#include "common/io/array_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "common/base/errors.hpp"
#include "common/io/files.hpp"
#include "common/parallel/sparse_exchange.hpp"

namespace roofbeam {
namespace {

/// Where one rank's bytes go in the file. They keep their order there, so its part of any block is one range
/// of them.
struct Holding {
  int rank;
  Index header_bytes;
  Shape whole;  ///< The last axis counts bytes, here and in the box.
  Box box;
  Index run_bytes;

  /// How many of its bytes lie before this offset in the file.
  Index bytes_before(Index offset) const {
    if (volume(box) == 0) return 0;
    Index rest = std::max<Index>(0, offset - header_bytes);
    Index file_step = volume(whole);
    Index own_step = volume(box);
    Index before = 0;
    for (int axis = 0; axis < 3; ++axis) {
      file_step /= whole[axis];
      own_step /= box[axis].size();
      const Index at = rest / file_step;
      before += common_part(box[axis], {0, at}).size() * own_step;
      if (!box[axis].contains(at)) break;
      rest %= file_step;
    }
    return before;
  }

  Range bytes_in(Range offsets) const { return {bytes_before(offsets.begin), bytes_before(offsets.end)}; }

  Index offset_of(Index byte) const {
    const Index line = byte / box[2].size();
    const Index x = box[0].begin + line / box[1].size();
    const Index y = box[1].begin + line % box[1].size();
    return header_bytes + (x * whole[1] + y) * whole[2] + box[2].begin + byte % box[2].size();
  }

  bool is_unbroken(Range bytes) const {
    return offset_of(bytes.end - 1) - offset_of(bytes.begin) == bytes.size() - 1;
  }
};

/// Calls `use` for each part of the range, cut at the multiples of `length`.
template <class Use>
void for_each_cut(Range range, Index length, Use use) {
  for (Index at = range.begin; at < range.end;) {
    const Range part{at, std::min(range.end, (at / length + 1) * length)};
    use(part);
    at = part.end;
  }
}

/// Brings each block of the file to the rank that writes it.
class BlockExchange {
 public:
  /// Collective. A rank learns only of those that hold what it writes.
  BlockExchange(const Communicator& world, const std::string& header, const Holding& mine,
                const std::vector<std::span<const double>>& runs, Index block_bytes)
      : world_(world), header_(header), mine_(mine), runs_(runs), block_bytes_(block_bytes) {
    std::vector<Addressed<Holding>> notes;
    for (int peer = 0; peer < world.size(); ++peer) {
      if (mine_.bytes_in(written_by(peer)).empty()) continue;
      notes.push_back({peer, mine_});
      if (peer != world.rank()) writers_.push_back(peer);
    }
    holders_ = deliver(world, std::move(notes), {0, world.size()});
    world.agree([&] {
      const Index longest = block_of(world.rank(), 0).size();
      block_.hold(longest);
      received_.hold(longest);
      for (Index round = 0; round < rounds(); ++round) require_covered(block_of(world.rank(), round));
    });
  }

  Index rounds() const { return ceil_div(written_by(0).size(), block_bytes_); }
  Range block_of(int rank, Index round) const {
    const Range all = written_by(rank);
    return common_part(all, {all.begin + round * block_bytes_, all.begin + (round + 1) * block_bytes_});
  }

  /// This rank's block of the round, valid until the next. All ranks take all rounds, in order.
  std::span<const std::byte> exchange(Index round) {
    messages_.clear();
    for (const int writer : writers_) {
      for_each_cut(mine_.bytes_in(block_of(writer, round)), mine_.run_bytes,
                   [&](Range bytes) { messages_.send(own(bytes), writer); });
    }
    const Range block = block_of(world_.rank(), round);
    const Range held = mine_.bytes_in(block);
    const bool is_at_hand = !block.empty() && held.size() == block.size() &&
                            held.begin / mine_.run_bytes == (held.end - 1) / mine_.run_bytes;
    if (!is_at_hand) {
      for_each_part(block, [&](const Holding& holder, Range /*bytes*/, std::span<std::byte> place) {
        if (holder.rank != world_.rank()) messages_.receive(place, holder.rank);
      });
    }
    messages_.run();
    return is_at_hand ? own(held) : assemble(block);
  }

 private:
  Range written_by(int rank) const {
    return share_in_grains({0, mine_.header_bytes + volume(mine_.whole)}, block_bytes_, world_.size(), rank);
  }
  Range header_in(Range block) const { return common_part(block, {0, mine_.header_bytes}); }

  /// They lie within one run.
  std::span<const std::byte> own(Range bytes) const {
    return std::as_bytes(runs_[bytes.begin / mine_.run_bytes])
        .subspan(bytes.begin % mine_.run_bytes, bytes.size());
  }

  void require_covered(Range block) const {
    Index bytes = header_in(block).size();
    for (const Holding& holder : holders_) bytes += holder.bytes_in(block).size();
    if (bytes != block.size()) throw InputError("the ranks' boxes overlap, or leave out part of the array");
  }

  /// Calls `use(holder, its bytes, their place among those received)` for each run's part in the block.
  template <class Use>
  void for_each_part(Range block, Use use) const {
    Index at = 0;
    for (const Holding& holder : holders_) {
      for_each_cut(holder.bytes_in(block), holder.run_bytes, [&](Range bytes) {
        use(holder, bytes, received_.part({at, at + bytes.size()}));
        at += bytes.size();
      });
    }
  }

  std::span<const std::byte> assemble(Range block) {
    if (const Range part = header_in(block); !part.empty())
      std::ranges::copy(std::as_bytes(std::span(header_)).subspan(part.begin, part.size()), block_.data());
    for_each_part(block, [&](const Holding& holding, Range bytes, std::span<const std::byte> place) {
      const std::byte* from = holding.rank == world_.rank() ? own(bytes).data() : place.data();
      for_each_cut(bytes, holding.is_unbroken(bytes) ? bytes.end : holding.box[2].size(), [&](Range line) {
        std::copy_n(from + line.begin - bytes.begin, line.size(),
                    &block_[holding.offset_of(line.begin) - block.begin]);
      });
    });
    return block_.part({0, block.size()});
  }

  const Communicator& world_;
  const std::string& header_;
  Holding mine_;
  const std::vector<std::span<const double>>& runs_;
  Index block_bytes_;
  std::vector<Holding> holders_;  ///< Of what this rank writes.
  std::vector<int> writers_;      ///< The others, of what this rank holds.
  Buffer<std::byte> block_;
  Buffer<std::byte> received_;
  Exchange messages_{world_};
};

Index values_in_runs(const std::vector<std::span<const double>>& runs) {
  if (runs.empty()) return 0;
  if (std::ranges::any_of(runs, [&](auto run) { return run.size() != runs.front().size(); }))
    throw InputError("the runs of values differ in length");
  return std::ssize(runs) * std::ssize(runs.front());
}

Holding holding_of(int rank, const std::string& header, Shape shape, Box box,
                   const std::vector<std::span<const double>>& runs) {
  shape[2] *= double_bytes;
  box[2] = {box[2].begin * double_bytes, box[2].end * double_bytes};
  return {rank, std::ssize(header), shape, box, runs.empty() ? 0 : std::ssize(runs.front()) * double_bytes};
}

}  // namespace

void require_box_within(const Shape& shape, const Box& box, Index values) {
  for (int axis = 0; axis < 3; ++axis) {
    const Range part = box[axis];
    if (shape[axis] < 0 || part.size() < 0 || (volume(box) > 0 && (part.begin < 0 || part.end > shape[axis])))
      throw InputError(fmt::format("cells {} to {} of axis {} are not within the shape ({})", part.begin,
                                   part.end, axis, fmt::join(shape, ", ")));
  }
  if (values < volume(box))
    throw InputError(fmt::format("a box of {} cells was given {} values", volume(box), values));
}

void write_array_file(const Communicator& world, const std::filesystem::path& path, std::string header,
                      const Shape& shape, const Box& box, const std::vector<std::span<const double>>& runs) {
  world.agree([&] { require_box_within(shape, box, values_in_runs(runs)); });
  header = world.broadcast(std::move(header));
  if (!world.all_give_the_same(shape)) throw InputError("the ranks differ on the shape of the array");

  std::optional<AtomicFile> file;
  world.on_root([&] { file.emplace(path).reserve(std::ssize(header) + volume(shape) * double_bytes); });
  const std::string draft = world.broadcast(file ? file->draft().string() : "");
  // A launcher may answer a signal to any rank by killing the root outright.
  const ListedDraft listed(draft);
  const Index block_bytes = world.reduced(file ? file->block_bytes() : 0, Reduction::max);

  BlockExchange blocks(world, header, holding_of(world.rank(), header, shape, box, runs), runs, block_bytes);
  std::optional<FilePart> part;
  world.agree([&] {
    if (!blocks.block_of(world.rank(), 0).empty()) part.emplace(draft, path);
  });
  std::string failure;  // The others still need this rank's values, so it goes on to the end.
  for (Index round = 0; round < blocks.rounds(); ++round) {
    const std::span<const std::byte> bytes = blocks.exchange(round);
    try {
      if (part && failure.empty()) part->write_at(blocks.block_of(world.rank(), round).begin, bytes);
    } catch (const RunError& error) {
      failure = error.what();
    }
  }
  world.agree([&] {
    if (!failure.empty()) throw RunError(failure);
    if (part) part->flush();
    part.reset();
  });
  world.agree([&] {
    if (file) file->commit();
  });
}

}  // namespace roofbeam
