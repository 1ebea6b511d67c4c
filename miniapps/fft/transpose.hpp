#pragma once

#include <functional>
#include <span>
#include <vector>

#include "common/measure/profiler.hpp"
#include "common/parallel/communicator.hpp"
#include "miniapps/fft/storage.hpp"

namespace roofbeam::fft {

/// Moves blocks between the pencils of one group of ranks, around the pass that makes or takes them.
///
/// The pipelined kind cuts that pass into chunks of planes. On the way in, a chunk travels while the next
/// is computed; on the way back, a chunk is computed while the next travels.
class Transpose {
 public:
  /// Called with each chunk of this rank's planes.
  using Pass = std::function<void(Range planes)>;

  Transpose(const Plan& plan, Communicator group, TransposeLayout layout, Profiler& profiler);

  /// Before use, and again whenever an array moves.
  void bind(double* staging, double* pencil);
  std::span<const Block> outer_blocks() const { return outer_.blocks; }
  std::span<const Block> inner_blocks() const { return inner_.blocks; }

  /// `pass` fills the outer blocks. Afterwards the inner ones are complete. Collective.
  void forward(std::string_view region, const Pass& pass);
  /// `pass` reads the outer blocks. Afterwards the inner ones are free. Collective.
  void backward(std::string_view region, const Pass& pass);

 private:
  struct Side {
    std::vector<Slot> slots;
    std::vector<Block> blocks;
    double* array = nullptr;
    BufferParts parts;
  };

  Range planes() const { return {0, outer_.slots.front().planes}; }
  std::span<double> chunk_of(const Side& side, int peer, Index chunk) const;
  void send(const Side& side, Index chunk);
  void receive(const Side& side, Index chunk);
  void all_to_all(std::string_view region, const Side& from, const Side& to);

  Communicator group_;
  Profiler& profiler_;
  TransposeKind kind_;
  Side outer_;
  Side inner_;
  Requests sends_;
  std::vector<Requests> receives_;  ///< For each chunk.
};

}  // namespace roofbeam::fft
