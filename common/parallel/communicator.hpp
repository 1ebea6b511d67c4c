#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/index.hpp"
#include "common/base/node_sharing.hpp"
#include "common/base/work.hpp"

namespace roofbeam {

class NodePipes;
class Profiler;

struct MpiError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws MpiError with MPI's own words unless `code` is MPI_SUCCESS.
void check_mpi(int code, std::string_view call);
std::string mpi_error_text(int code);

bool mpi_is_running();

enum class Reduction : std::uint8_t { sum, min, max };

/// Where each peer's part of an all-to-all buffer lies, in elements.
struct BufferParts {
  std::vector<int> counts;
  std::vector<int> offsets;
};

/// All communication goes through this type, which checks it and counts it into the profiler's open region.
/// A reduction or broadcast counts as one message from each rank that gives data, whatever MPI makes of it.
/// Messages between two ranks go through an `Exchange`. Everything here is collective. A wrong rank, colour
/// or number of parts may be one rank's slip alone, so it throws std::invalid_argument.
class Communicator {
 public:
  /// Works on a duplicate of `parent`, and may outlive MPI. On MPI_COMM_SELF it makes no call of MPI at all.
  /// On any other, it throws InputError unless MPI is running.
  explicit Communicator(MPI_Comm parent);
  Communicator(Communicator&& other) noexcept;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  Communicator& operator=(Communicator&&) = delete;
  ~Communicator();

  /// Communicators split from this one afterwards count there too.
  void count_into(Profiler* profiler) { profiler_ = profiler; }

  /// With `shared`, each `Exchange` on this communicator, and on those split from it afterwards, passes
  /// through shared memory within a node. Messages remain in a simulation, where ranks may be lost, and if a
  /// node has no room. A test makes several nodes of one by `most_on_a_node`.
  void choose_exchange(ExchangeKind kind, int most_on_a_node = INT32_MAX);
  /// The kind in use, which is the same on all ranks.
  ExchangeKind exchange() const { return exchange_; }
  /// The ranks that share memory with this one, itself among them, in rising order.
  std::vector<int> sharers() const;

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  MPI_Comm handle() const { return handle_; }

  /// Ranks with equal keys keep their order.
  Communicator split(Index colour, Index key = 0) const;
  Communicator split_by_node() const;
  /// Into the `sharers`.
  Communicator split_by_sharing() const;

  void barrier() const;
  /// The same, but leaving the core idle meanwhile, where MPI would spin.
  void barrier_asleep() const;

  /// Each rank gives as many numbers, and gets those of all in the order of the ranks.
  std::vector<Index> all_gather(std::span<const Index> mine) const;
  void all_to_all(const double* from, const BufferParts& sent, double* to, const BufferParts& received) const;

  void all_reduce(std::span<double> values, Reduction reduction) const;
  void all_reduce(std::span<Index> values, Reduction reduction) const;
  template <class Number>
  Number reduced(Number value, Reduction reduction) const {
    all_reduce(std::span(&value, 1), reduction);
    return value;
  }
  /// Whether all ranks give the same numbers. Each gives as many, and none is the least `Index`.
  bool all_give_the_same(std::span<const Index> numbers) const;
  /// The sum over the ranks before this one.
  Index sum_before(Index value) const;
  /// The lowest rank on which `holds` is true, or `size()` if there is none.
  int first_rank_where(bool holds) const;

  std::string broadcast(std::string text, int root = 0) const;
  /// Every rank's text, on every rank: for the ranks of one node, not for the world.
  std::vector<std::string> all_gather(const std::string& text) const;

  /// Runs `step`, which makes no collective call. If it throws InputError or RunError or runs out of
  /// memory on any rank, every rank throws the error of the lowest such rank.
  void agree(const std::function<void()>& step) const;
  /// As `agree`, for a step that only the root takes.
  void on_root(const std::function<void()>& step) const;

  /// Whether this MPI has ULFM, and the run was launched with it. Without, the four below assume no loss.
  static bool survives_lost_ranks();
  /// Runs `phase` to its end although messages of lost ranks fail, and says whether none did. Then no rank is
  /// left waiting and nothing need be revoked: Open MPI 5.0.11 ends a rank whose send is revoked but arrives.
  /// It covers the communicators that were split from this one.
  bool carries_on_through(const std::function<void()>& phase) const;
  /// Makes every rank's calls on this communicator fail, apart from the next two. Not collective.
  void revoke() const;
  /// The same answer on all that are left: whether all are well, and none is lost.
  bool all_are_well(bool is_well) const;
  /// Numbers those that are left afresh, in their order.
  void drop_lost_ranks();

 private:
  friend class Exchange;

  /// Within `carries_on_through`, failed messages are counted instead of thrown.
  struct Failures {
    bool are_tolerated = false;
    Index messages = 0;
  };

  /// A rank of this communicator that shares memory with this one.
  struct Mate {
    int rank;
    int on_node;
  };

  /// It counts where `parent` does, if there is one.
  Communicator(MPI_Comm owned, const Communicator* parent);
  bool is_alone() const { return handle_ == MPI_COMM_SELF; }
  void find_mates();
  /// The rank's number in the node's pipes, or -1.
  int on_node(int rank) const;
  void require_rank(Index rank) const;
  void count(Index messages, Index bytes, Index shared_bytes = 0) const;
  void sum_by_messages(std::span<double> values) const;
  void all_reduce(void* values, std::size_t size, MPI_Datatype type, Reduction reduction) const;

  MPI_Comm handle_;
  Profiler* profiler_;
  std::shared_ptr<Failures> failures_;
  ExchangeKind exchange_ = ExchangeKind::messages;
  std::shared_ptr<NodePipes> pipes_;
  std::vector<Mate> mates_;  ///< By rank.
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace roofbeam
