#include "common/parallel/exchange.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <thread>

#include "common/parallel/signal.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

constexpr int data_tag = 0;

/// Calls `post(first byte, count)` for each part of a message that may be too long for MPI.
template <class Post>
void in_parts(std::byte* bytes, Index size, Post post) {
  for (Index at = 0; at < size; at += longest_message_bytes)
    post(bytes + at, to_int(std::min(longest_message_bytes, size - at)));
}

/// Forgets the requests if all are done.
void test_requests(std::vector<MPI_Request>& requests) {
  if (requests.empty()) return;
  int done = 0;
  check_mpi(MPI_Testall(to_int(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE), "MPI_Testall");
  if (done != 0) requests.clear();
}

}  // namespace

void Exchange::add(std::vector<Message>& list, std::span<const std::byte> bytes, Index peer) const {
  if (bytes.empty()) return;
  ranks_->require_rank(peer);
  list.push_back({{const_cast<std::byte*>(bytes.data()), bytes.size()},  // Sends only read.
                  to_int(peer),
                  ranks_->on_node(to_int(peer)),
                  std::ssize(bytes)});
}

void Exchange::add_word(std::vector<Message>& list, Index bytes, Index peer) const {
  ranks_->require_rank(peer);
  if (peer == ranks_->rank()) return;
  const int on_node = ranks_->on_node(to_int(peer));
  if (on_node < 0) throw std::logic_error("data can be handed over only between ranks that share memory");
  list.push_back({{}, to_int(peer), on_node, bytes});
}

void Exchange::clear() {
  sends_.clear();
  receives_.clear();
}

void Exchange::copy_own_messages() const {
  const int me = ranks_->rank();
  auto to = std::ranges::find(receives_, me, &Message::peer);
  for (const Message& from : sends_) {
    if (from.peer != me) continue;
    if (to == receives_.end() || to->bytes.size() != from.bytes.size())
      throw std::logic_error("a rank's message to itself has no receive of its size");
    space_->copy(from.bytes.data(), to->bytes.data(), std::ssize(from.bytes));
    to = std::ranges::find(to + 1, receives_.end(), me, &Message::peer);
  }
}

void Exchange::choose_posted_memory() {
  Index bytes = 0;
  for (auto* list : {&sends_, &receives_}) {
    for (Message& message : *list) {
      message.posted = message.bytes.data();
      if (message.peer != ranks_->rank()) bytes += std::ssize(message.bytes);
    }
  }
  // The pipes are copied by the host.
  if (space_ == &host_memory() || (space_->is_open_to_mpi() && !ranks_->pipes_)) return;
  std::byte* next = on_host_.hold(bytes);
  for (auto* list : {&sends_, &receives_}) {
    for (Message& message : *list) {
      if (message.peer != ranks_->rank() && !message.bytes.empty())
        message.posted = std::exchange(next, next + message.bytes.size());
    }
  }
}

void Exchange::stage(const std::vector<Message>& list, bool to_host) const {
  std::optional<Region> region;
  for (const Message& message : list) {
    if (message.posted == message.bytes.data()) continue;
    if (!region && ranks_->profiler_ != nullptr)
      region.emplace(*ranks_->profiler_, to_host ? "to_host" : "to_gpu", Activity::transfer);
    const Index bytes = std::ssize(message.bytes);
    to_host ? space_->copy(message.bytes.data(), message.posted, bytes)
            : space_->copy(message.posted, message.bytes.data(), bytes);
  }
}

void Exchange::start() {
  choose_posted_memory();
  // MPI knows nothing of a GPU's queue, which may still write or read these places.
  if (!empty()) space_->finish_work();
  stage(sends_, true);
  MPI_Comm comm = ranks_->handle();
  NodePipes* pipes = ranks_->pipes_.get();
  // The sends go first. A late rank's receive would let its peer start a long message at once, and on a slow
  // link the peer's answer to this rank's own then queues behind that, so that the two directions take turns.
  for (const Message& message : sends_) {
    if (message.peer == ranks_->rank()) continue;
    if (message.on_node >= 0) {
      sent_.receipts.push_back(pipes->queue_send({message.posted, message.bytes.size()}, message.on_node));
      ranks_->count(0, 0, message.shared_bytes);
      continue;
    }
    in_parts(message.posted, std::ssize(message.bytes), [&](std::byte* first, int count) {
      check_mpi(
          MPI_Isend(first, count, MPI_BYTE, message.peer, data_tag, comm, &sent_.requests.emplace_back()),
          "MPI_Isend");
      ranks_->count(1, count);
    });
  }
  for (const Message& message : receives_) {
    if (message.peer == ranks_->rank()) continue;
    if (message.on_node >= 0) {
      received_.receipts.push_back(
          pipes->queue_receive({message.posted, message.bytes.size()}, message.on_node));
      continue;
    }
    in_parts(message.posted, std::ssize(message.bytes), [&](std::byte* first, int count) {
      check_mpi(
          MPI_Irecv(first, count, MPI_BYTE, message.peer, data_tag, comm, &received_.requests.emplace_back()),
          "MPI_Irecv");
    });
  }
  is_receiving_ = true;
  if (pipes != nullptr) {
    std::atomic_thread_fence(std::memory_order_seq_cst);  // A release would let streaming stores come later.
    pipes->advance();
  }
  copy_own_messages();
}

void Exchange::progress() {
  // Simulated messages move by themselves, and a switch to another rank inside a team of threads would be
  // fatal.
  if (is_simulated()) return;
  if (ranks_->pipes_) ranks_->pipes_->advance();
  test_requests(received_.requests);
  test_requests(sent_.requests);
}

/// Also for the requests, as long as any message of this rank is in a pipe: a peer may need that to go on.
void Exchange::wait_for_pipes(Underway& messages) const {
  NodePipes& pipes = *ranks_->pipes_;
  constexpr int spins_before_yield = 64;
  for (int spins = 1;; ++spins) {
    std::erase_if(messages.receipts, [&](const NodePipes::Receipt& each) { return pipes.is_done(each); });
    if (messages.receipts.empty() && (messages.requests.empty() || pipes.is_idle())) return;
    test_requests(messages.requests);
    if (pipes.advance()) spins = 1;
    relax_core();
    if (spins % spins_before_yield != 0) continue;
    // MPI's messages of other lists move only when it is called, and the peer may be waiting for this core.
    int has_message = 0;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, data_tag, ranks_->handle(), &has_message, MPI_STATUS_IGNORE),
              "MPI_Iprobe");
    std::this_thread::yield();
  }
}

void Exchange::wait_for(Underway& messages) const {
  if (ranks_->pipes_) wait_for_pipes(messages);
  std::vector<MPI_Request>& requests = messages.requests;
  if (requests.empty()) return;
  Communicator::Failures& failures = *ranks_->failures_;
  // MPI_Waitall gives up on the rest when one fails, and in SimGrid takes the square of their number in time.
  if (failures.are_tolerated || is_simulated()) {
    for (MPI_Request& request : requests) {
      const int code = MPI_Wait(&request, MPI_STATUS_IGNORE);
      if (!failures.are_tolerated) check_mpi(code, "MPI_Wait");
      if (code != MPI_SUCCESS) ++failures.messages;
    }
  } else {
    check_mpi(MPI_Waitall(to_int(requests.size()), requests.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
  }
  requests.clear();
}

void Exchange::finish_receives() {
  if (!std::exchange(is_receiving_, false)) return;
  wait_for(received_);
  stage(receives_, false);
}

void Exchange::finish() {
  finish_receives();
  wait_for(sent_);
}

void Exchange::run() {
  start();
  finish();
}

void Exchange::start(Profiler& profiler) {
  if (empty()) return;
  const Region region(profiler, "post", Activity::post);
  start();
}

void Exchange::finish(Profiler& profiler) {
  if (empty()) return;
  const Region region(profiler, "wait", Activity::wait);
  finish();
}

void Exchange::run(Profiler& profiler) {
  if (empty()) return;
  const Region region(profiler, "wait", Activity::wait);
  run();
}

}  // namespace roofbeam
