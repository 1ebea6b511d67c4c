#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "common/measure/profiler.hpp"
#include "common/parallel/communicator.hpp"
#include "common/parallel/node_pipes.hpp"
#include "common/system/array.hpp"

namespace roofbeam {

/// A list of messages between ranks, and the one place where messages are posted and waited for. The list is
/// kept, so one that repeats is made once. Messages between two ranks arrive in the order in which they were
/// listed and started. An empty one is neither sent nor received, and one to this very rank is a copy.
///
/// Between ranks that share memory, messages pass through its pipes. These move only while both ranks are in
/// a call of some `Exchange`, and keep one order for all communicators that were split from the same one.
class Exchange {
 public:
  /// The messages' values lie in `space`. The communicator must stay where it is.
  explicit Exchange(const Communicator& ranks, const MemorySpace& space = host_memory())
      : ranks_(&ranks), space_(&space), on_host_(space.for_staging()) {}

  template <class Value>
  void send(std::span<Value> values, Index to) {
    add(sends_, std::as_bytes(values), to);
  }
  template <class Value>
  void receive(std::span<Value> values, Index from) {
    add(receives_, std::as_writable_bytes(values), from);
  }
  /// A message without a copy, to one of the communicator's `sharers`: all that this rank has done in a
  /// `NodeMemory` before `start` is done for the peer, once its `take_over` has finished. `bytes` are only
  /// counted, and may be none, to say that the peer can write again where this rank has read.
  void hand_over(Index bytes, Index to) { add_word(sends_, bytes, to); }
  void take_over(Index from) { add_word(receives_, 0, from); }
  /// Forgets the list, and keeps its memory.
  void clear();
  bool empty() const { return sends_.empty() && receives_.empty(); }

  /// Posts the sends, and then the receives.
  void start();
  /// Lets MPI move data during other work, without waiting.
  void progress();
  /// Waits until all has arrived, while the sends may still be on their way.
  void finish_receives();
  void finish();
  void run();

  /// The same in the regions `post` and `wait`, which an empty list does not enter.
  void start(Profiler& profiler);
  void finish(Profiler& profiler);
  void run(Profiler& profiler);

 private:
  struct Message {
    std::span<std::byte> bytes;
    int peer;
    int on_node;  ///< The peer's number in the pipes, or -1.
    Index shared_bytes = 0;
    std::byte* posted = nullptr;  ///< Where MPI or the pipe reads or writes them.
  };

  /// The sends or the receives that have been started.
  struct Underway {
    std::vector<MPI_Request> requests;
    std::vector<NodePipes::Receipt> receipts;
  };

  void add(std::vector<Message>& list, std::span<const std::byte> bytes, Index peer) const;
  void add_word(std::vector<Message>& list, Index bytes, Index peer) const;
  void copy_own_messages() const;
  void choose_posted_memory();
  void stage(const std::vector<Message>& list, bool to_host) const;
  void wait_for(Underway& messages) const;
  void wait_for_pipes(Underway& messages) const;

  const Communicator* ranks_;
  const MemorySpace* space_;
  std::vector<Message> sends_;
  std::vector<Message> receives_;
  Underway sent_;
  Underway received_;
  Buffer<std::byte> on_host_;
  bool is_receiving_ = false;
};

}  // namespace roofbeam
