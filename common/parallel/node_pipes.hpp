#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "common/parallel/node_window.hpp"

namespace roofbeam {

/// A ring buffer in shared memory from each of a node's ranks to each other one, through which `Exchange`
/// passes its messages. They arrive in the order in which they were queued, and move only during `advance`.
class NodePipes {
 public:
  /// Says when a queued message has left this rank, or has arrived.
  struct Receipt {
    int queue;
    Index number;
  };

  /// Null if there is no room. Collective.
  static std::shared_ptr<NodePipes> open(MPI_Comm node);

  NodePipes(const NodePipes&) = delete;
  NodePipes& operator=(const NodePipes&) = delete;
  ~NodePipes();

  /// For each of its ranks, its number in a communicator, or MPI_UNDEFINED.
  std::vector<int> ranks_in(MPI_Comm comm) const;

  /// Peers are numbered within the node. An empty message is passed too.
  Receipt queue_send(std::span<std::byte> bytes, int to) { return enqueue(bytes, 2 * to); }
  Receipt queue_receive(std::span<std::byte> bytes, int from) { return enqueue(bytes, 2 * from + 1); }
  bool is_done(const Receipt& receipt) const { return queues_[receipt.queue].done >= receipt.number; }
  bool is_idle() const { return busy_.empty(); }
  /// Moves all that can move without waiting, and says whether anything did.
  bool advance();

 private:
  /// This rank's end of one pipe.
  struct Queue {
    std::byte* pipe = nullptr;
    std::deque<std::span<std::byte>> messages;
    Index done = 0;
    Index position = 0;  ///< In all that has ever gone through the pipe.
    Index moved = -1;    ///< Of the first message, once its length has passed.
  };

  NodePipes() = default;
  Receipt enqueue(std::span<std::byte> bytes, int queue);
  bool advance(Queue& queue, bool sends) const;

  std::unique_ptr<NodeWindow> window_;
  MPI_Group group_ = MPI_GROUP_NULL;
  Index ring_bytes_ = 0;
  std::vector<Queue> queues_;  ///< To and from each peer, in turn.
  std::vector<int> busy_;
};

}  // namespace roofbeam
