#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/parallel/exchange.hpp"
#include "miniapps/fft/exchange/pencils.hpp"

namespace roofbeam::fft {

/// Moves parts between the pencils of one group of ranks, around the pass that makes or takes them.
///
/// The pipelined kind cuts that pass into chunks of planes. On the way in, a chunk travels while the next
/// is computed; on the way back, a chunk is computed while the next travels. Nothing travels between ranks
/// that share their pencils: the pass works in the peer's, and only word of that is passed.
class Transpose {
 public:
  /// Called with each chunk of this rank's planes.
  using Pass = std::function<void(Range planes)>;

  Transpose(const Plan& plan, Communicator group, const Pencils& pencils,
            TransposeLayout PencilStorage::* which, Profiler& profiler);

  /// Lists the messages. Before use, and again whenever one of this rank's arrays moves.
  void bind(const ByHome<double*>& arrays, const MemorySpace& space);
  PencilParts outer_parts() const { return outer_.parts; }
  PencilParts inner_parts() const { return inner_.parts; }

  /// `pass` fills the outer parts. Afterwards the inner ones are complete. Collective.
  void forward(std::string_view region, const Pass& pass);
  /// `pass` reads the outer parts. Afterwards the inner ones are free. Collective.
  void backward(std::string_view region, const Pass& pass);

 private:
  struct Side {
    std::vector<PartSlot> slots;
    std::vector<PencilPart> parts;
    std::vector<Exchange> departures;  ///< To the other side, for each chunk.
    double* array = nullptr;           ///< These two are for an all-to-all.
    BufferParts places;
  };

  Range planes() const { return {0, outer_.slots.front().planes}; }
  bool is_pipelined() const { return kind_ == TransposeKind::pipelined && group_->size() > 1; }
  bool is_in_peer(int member) const { return outer_.slots[member].home == Home::peer; }
  std::span<double> chunk_of(const Side& side, int peer, Index chunk) const;
  void list_messages(Side& from, const Side& to, const MemorySpace& space) const;
  void list_places(Side& side, const ByHome<double*>& arrays) const;
  void wait_for_sharers(std::string_view region);
  void all_to_all(std::string_view region, const Side& from, const Side& to);

  std::unique_ptr<const Communicator> group_;  ///< The exchanges point to it.
  Profiler& profiler_;
  TransposeKind kind_;
  Index chunks_;
  std::vector<double*> in_peers_;  ///< Where those of the outer parts start.
  /// Where the pencil is lent, it tells the sharers that it is free again.
  std::optional<Exchange> release_;
  Side outer_;
  Side inner_;
};

}  // namespace roofbeam::fft
