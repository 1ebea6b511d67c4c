#include "common/parallel/node_pipes.hpp"

#include <atomic>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "common/base/node_sharing.hpp"
#include "common/parallel/communicator.hpp"

namespace roofbeam {
namespace {

/// A message starts on a cache line, with its length. A short one then needs no second line.
constexpr Index message_alignment = 64;
constexpr Index length_bytes = sizeof(Index);

/// How far the writer and the reader have come. Cores fetch lines in pairs, so they lie two apart.
std::atomic_ref<Index> position_of(std::byte* pipe, bool writer) {
  static_assert(std::atomic_ref<Index>::is_always_lock_free);
  return std::atomic_ref(*reinterpret_cast<Index*>(pipe + (writer ? 0 : pipe_head_bytes / 2)));
}

}  // namespace

std::shared_ptr<NodePipes> NodePipes::open(MPI_Comm node) {
  std::shared_ptr<NodePipes> pipes(new NodePipes);
  int me = 0;
  int size = 0;
  check_mpi(MPI_Comm_rank(node, &me), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(node, &size), "MPI_Comm_size");
  pipes->ring_bytes_ = pipe_ring_bytes(size);
  const Index pitch = pipe_head_bytes + pipes->ring_bytes_;
  // Only the rings that are used take memory.
  pipes->window_ = NodeWindow::allocate(node, size * pitch);
  if (!pipes->window_) return nullptr;
  check_mpi(MPI_Comm_group(node, &pipes->group_), "MPI_Comm_group");
  for (int peer = 0; peer < size; ++peer) {
    for (const bool writer : {true, false})
      position_of(pipes->window_->part_of(me) + peer * pitch, writer) = 0;
    pipes->queues_.push_back({.pipe = pipes->window_->part_of(me) + peer * pitch});
    pipes->queues_.push_back({.pipe = pipes->window_->part_of(peer) + me * pitch});
  }
  check_mpi(MPI_Barrier(node), "MPI_Barrier");
  return pipes;
}

NodePipes::~NodePipes() {
  if (group_ != MPI_GROUP_NULL && mpi_is_running()) MPI_Group_free(&group_);
}

std::vector<int> NodePipes::ranks_in(MPI_Comm comm) const {
  int size = 0;
  MPI_Group_size(group_, &size);
  std::vector<int> mates(size);
  std::iota(mates.begin(), mates.end(), 0);
  std::vector<int> ranks(size);
  MPI_Group group = MPI_GROUP_NULL;
  check_mpi(MPI_Comm_group(comm, &group), "MPI_Comm_group");
  check_mpi(MPI_Group_translate_ranks(group_, size, mates.data(), group, ranks.data()),
            "MPI_Group_translate_ranks");
  MPI_Group_free(&group);
  return ranks;
}

NodePipes::Receipt NodePipes::enqueue(std::span<std::byte> bytes, int queue) {
  Queue& end = queues_[queue];
  if (end.messages.empty()) busy_.push_back(queue);
  end.messages.push_back(bytes);
  return {queue, end.done + std::ssize(end.messages)};
}

bool NodePipes::advance() {
  bool has_moved = false;
  for (const int queue : busy_) has_moved |= advance(queues_[queue], queue % 2 == 0);
  if (has_moved) std::erase_if(busy_, [&](int queue) { return queues_[queue].messages.empty(); });
  return has_moved;
}

bool NodePipes::advance(Queue& queue, bool sends) const {
  const Index start = queue.position;
  const Index limit =
      position_of(queue.pipe, !sends).load(std::memory_order_acquire) + (sends ? ring_bytes_ : 0);
  // In pieces, so that the reader copies one while the writer copies the next.
  const Index piece = std::min<Index>(ring_bytes_ / 4, 32 << 10);
  while (queue.position < limit && !queue.messages.empty()) {
    std::span<std::byte>& message = queue.messages.front();
    const Index offset = queue.position & (ring_bytes_ - 1);
    std::byte* place = queue.pipe + pipe_head_bytes + offset;
    const Index room = std::min({limit - queue.position, ring_bytes_ - offset, piece});
    Index used = 0;
    if (queue.moved < 0) {
      Index length = std::ssize(message);
      std::memcpy(sends ? place : static_cast<void*>(&length), sends ? static_cast<void*>(&length) : place,
                  length_bytes);
      if (length > std::ssize(message)) throw std::logic_error("a message is longer than its receive");
      message = message.first(length);
      queue.moved = 0;
      used = length_bytes;
    }
    const Index count = std::min(room - used, std::ssize(message) - queue.moved);
    std::byte* values = message.data() + queue.moved;
    std::copy_n(sends ? values : place + used, count, sends ? place + used : values);
    queue.moved += count;
    queue.position += round_up(used + count, message_alignment);
    position_of(queue.pipe, sends).store(queue.position, std::memory_order_release);
    if (queue.moved < std::ssize(message)) continue;
    queue.messages.pop_front();
    queue.moved = -1;
    ++queue.done;
  }
  return queue.position != start;
}

}  // namespace roofbeam
