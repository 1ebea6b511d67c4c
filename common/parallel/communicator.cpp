#include "common/parallel/communicator.hpp"

#include <fmt/format.h>

#include <array>
#include <exception>
#include <new>
#include <numeric>
#include <thread>

#include "common/base/errors.hpp"
#include "common/measure/profiler.hpp"
#include "common/parallel/node_pipes.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

void require_one_for_each(std::size_t given, int size) {
  if (std::cmp_not_equal(given, size))
    throw std::invalid_argument(fmt::format("{} parts were given for {} ranks", given, size));
}

MPI_Comm duplicate(MPI_Comm parent) {
  if (parent == MPI_COMM_SELF) return parent;
  if (!mpi_is_running()) throw InputError("a communicator must be made between MPI_Init and MPI_Finalize");
  if (parent == MPI_COMM_NULL) throw InputError("a communicator cannot be made from MPI_COMM_NULL");
  int joins_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(parent, &joins_two_groups), "MPI_Comm_test_inter");
  if (joins_two_groups != 0)
    throw InputError("an intercommunicator has two groups of ranks, and a solver needs one");
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(parent, &copy), "MPI_Comm_dup");
  check_mpi(MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  return copy;
}

}  // namespace

bool mpi_is_running() {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  return has_started != 0 && has_ended == 0;
}

std::string mpi_error_text(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

void check_mpi(int code, std::string_view call) {
  if (code != MPI_SUCCESS) throw MpiError(std::string(call) + ": " + mpi_error_text(code));
}

Communicator::Communicator(MPI_Comm parent) : Communicator(duplicate(parent), nullptr) {}

Communicator::Communicator(MPI_Comm owned, const Communicator* parent)
    : handle_(owned),
      profiler_(parent != nullptr ? parent->profiler_ : nullptr),
      failures_(parent != nullptr ? parent->failures_ : std::make_shared<Failures>()) {
  if (is_alone()) return;
  check_mpi(MPI_Comm_rank(handle_, &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(handle_, &size_), "MPI_Comm_size");
  if (parent == nullptr) return;
  exchange_ = parent->exchange_;
  pipes_ = parent->pipes_;
  find_mates();
}

Communicator::Communicator(Communicator&& other) noexcept
    : handle_(std::exchange(other.handle_, MPI_COMM_NULL)),
      profiler_(other.profiler_),
      failures_(std::move(other.failures_)),
      exchange_(other.exchange_),
      pipes_(std::move(other.pipes_)),
      mates_(std::move(other.mates_)),
      rank_(other.rank_),
      size_(other.size_) {}

Communicator::~Communicator() {
  // During an exception too, or each refused solver would use up one of MPI's few communicators. Freeing
  // waits for no other rank. Simulated ranks share the state of exceptions, so they leave it.
  if (handle_ != MPI_COMM_NULL && !is_alone() && mpi_is_running() &&
      (!is_simulated() || std::uncaught_exceptions() == 0))
    MPI_Comm_free(&handle_);
}

Communicator Communicator::split(Index colour, Index key) const {
  if (colour < 0) throw std::invalid_argument(fmt::format("a colour must not be negative, as {} is", colour));
  if (is_alone()) return {handle_, this};
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(handle_, to_int(colour), to_int(key), &part), "MPI_Comm_split");
  return {part, this};
}

Communicator Communicator::split_by_node() const {
  if (is_alone()) return {handle_, this};
  MPI_Comm node = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node),
            "MPI_Comm_split_type");
  return {node, this};
}

Communicator Communicator::split_by_sharing() const { return split(sharers().front()); }

void Communicator::choose_exchange(ExchangeKind kind, int most_on_a_node) {
  exchange_ = ExchangeKind::messages;
  pipes_.reset();
  mates_.clear();
  // Nothing would tell a rank that the one at the other end of a pipe is lost.
  if (kind == ExchangeKind::messages || is_simulated() || (size_ > 1 && survives_lost_ranks())) return;
  if (size_ > 1) {
    const Communicator node = split_by_node();
    const Communicator part = node.split(node.rank() / most_on_a_node);
    if (part.size() > 1) pipes_ = NodePipes::open(part.handle_);
    if (first_rank_where(part.size() > 1 && !pipes_) < size_) {
      pipes_.reset();
      return;
    }
    find_mates();
  }
  exchange_ = ExchangeKind::shared;
}

void Communicator::find_mates() {
  if (!pipes_) return;
  const std::vector<int> ranks = pipes_->ranks_in(handle_);
  for (int mate = 0; mate < std::ssize(ranks); ++mate) {
    if (ranks[mate] != MPI_UNDEFINED) mates_.push_back({ranks[mate], mate});
  }
  std::ranges::sort(mates_, {}, &Mate::rank);
}

int Communicator::on_node(int rank) const {
  const auto mate = std::ranges::lower_bound(mates_, rank, {}, &Mate::rank);
  return mate != mates_.end() && mate->rank == rank ? mate->on_node : -1;
}

std::vector<int> Communicator::sharers() const {
  if (mates_.empty()) return {rank_};
  std::vector<int> ranks(mates_.size());
  std::ranges::transform(mates_, ranks.begin(), &Mate::rank);
  return ranks;
}

/// MPI would take some negative numbers for "any rank" or "no rank".
void Communicator::require_rank(Index rank) const {
  if (rank < 0 || rank >= size_)
    throw std::invalid_argument(fmt::format("there is no rank {} among {}", rank, size_));
}

void Communicator::count(Index messages, Index bytes, Index shared_bytes) const {
  if (profiler_ != nullptr && size_ > 1)
    profiler_->count({.messages = messages, .message_bytes = bytes, .shared_bytes = shared_bytes});
}

void Communicator::barrier() const {
  if (size_ > 1) check_mpi(MPI_Barrier(handle_), "MPI_Barrier");
}

void Communicator::barrier_asleep() const {
  if (size_ == 1 || is_simulated()) {
    barrier();
    return;
  }
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(handle_, &request), "MPI_Ibarrier");
  for (int done = 0;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test");
    if (done != 0) return;
  }
}

std::vector<Index> Communicator::all_gather(std::span<const Index> mine) const {
  if (size_ == 1) return {mine.begin(), mine.end()};
  std::vector<Index> all(mine.size() * size_);
  const int bytes = to_int(mine.size_bytes());
  check_mpi(MPI_Allgather(mine.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, handle_),
            "MPI_Allgather");
  count(1, bytes);
  return all;
}

void Communicator::all_to_all(const double* from, const BufferParts& sent, double* to,
                              const BufferParts& received) const {
  for (const auto* list : {&sent.counts, &sent.offsets, &received.counts, &received.offsets})
    require_one_for_each(list->size(), size_);
  if (size_ == 1) {
    std::copy_n(from + sent.offsets[0], sent.counts[0], to + received.offsets[0]);
    return;
  }
  check_mpi(MPI_Alltoallv(from, sent.counts.data(), sent.offsets.data(), MPI_DOUBLE, to,
                          received.counts.data(), received.offsets.data(), MPI_DOUBLE, handle_),
            "MPI_Alltoallv");
  for (int peer = 0; peer < size_; ++peer) {
    if (peer != rank_ && sent.counts[peer] > 0) count(1, sent.counts[peer] * double_bytes);
  }
}

void Communicator::all_reduce(void* values, std::size_t size, MPI_Datatype type, Reduction reduction) const {
  if (size_ == 1) return;
  const std::array<MPI_Op, 3> operations{MPI_SUM, MPI_MIN, MPI_MAX};
  MPI_Op operation = operations.at(static_cast<int>(reduction));
  constexpr std::size_t few_values = 256;
  if (is_simulated() && size <= few_values) {
    // A simulation pays for every message, and two trees have fewer than a butterfly.
    check_mpi(MPI_Reduce(is_root() ? MPI_IN_PLACE : values, is_root() ? values : nullptr, to_int(size), type,
                         operation, 0, handle_),
              "MPI_Reduce");
    check_mpi(MPI_Bcast(values, to_int(size), type, 0, handle_), "MPI_Bcast");
  } else {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, values, to_int(size), type, operation, handle_), "MPI_Allreduce");
  }
  static_assert(sizeof(Index) == double_bytes);
  count(1, to_int(size) * double_bytes);
}

void Communicator::all_reduce(std::span<double> values, Reduction reduction) const {
  if (failures_->are_tolerated && reduction == Reduction::sum) {
    sum_by_messages(values);
  } else {
    all_reduce(values.data(), values.size(), MPI_DOUBLE, reduction);
  }
}

void Communicator::all_reduce(std::span<Index> values, Reduction reduction) const {
  all_reduce(values.data(), values.size(), MPI_INT64_T, reduction);
}

bool Communicator::all_give_the_same(std::span<const Index> numbers) const {
  std::vector<Index> extremes;
  for (const Index number : numbers) extremes.insert(extremes.end(), {number, -number});
  const std::vector<Index> own = extremes;
  all_reduce(extremes, Reduction::max);
  return extremes == own;
}

Index Communicator::sum_before(Index value) const {
  if (size_ == 1) return 0;
  Index with_mine = 0;
  check_mpi(MPI_Scan(&value, &with_mine, 1, MPI_INT64_T, MPI_SUM, handle_), "MPI_Scan");
  count(1, double_bytes);
  return with_mine - value;
}

int Communicator::first_rank_where(bool holds) const {
  return to_int(reduced<Index>(holds ? rank_ : size_, Reduction::min));
}

std::string Communicator::broadcast(std::string text, int root) const {
  require_rank(root);
  if (size_ == 1) return text;
  Index length = std::ssize(text);
  check_mpi(MPI_Bcast(&length, 1, MPI_INT64_T, root, handle_), "MPI_Bcast");
  text.resize(length);
  check_mpi(MPI_Bcast(text.data(), to_int(length), MPI_CHAR, root, handle_), "MPI_Bcast");
  if (rank_ == root) count(2, double_bytes + length);
  return text;
}

std::vector<std::string> Communicator::all_gather(const std::string& text) const {
  if (size_ == 1) return {text};
  const Index longest = reduced<Index>(std::ssize(text), Reduction::max) + 1;
  std::string all(longest * size_, '\0');
  text.copy(&all[longest * rank_], text.size());
  check_mpi(MPI_Allgather(MPI_IN_PLACE, 0, MPI_CHAR, all.data(), to_int(longest), MPI_CHAR, handle_),
            "MPI_Allgather");
  count(1, longest);
  std::vector<std::string> texts(size_);
  for (int peer = 0; peer < size_; ++peer) texts[peer] = &all[longest * peer];
  return texts;
}

void Communicator::agree(const std::function<void()>& step) const {
  constexpr char bad_input = 'i';
  constexpr char failed = 'f';
  std::string finding;  // The kind of error, then its message.
  try {
    step();
  } catch (const InputError& error) {
    finding = bad_input + std::string(error.what());
  } catch (const RunError& error) {
    finding = failed + std::string(error.what());
  } catch (const std::bad_alloc&) {
    finding = bad_input + std::string("the problem does not fit in memory: an allocation was refused");
  }
  const int finder = first_rank_where(!finding.empty());
  if (finder == size_) return;
  finding = broadcast(finding, finder);
  if (finding.front() == bad_input) throw InputError(finding.substr(1));
  throw RunError(finding.substr(1));
}

void Communicator::on_root(const std::function<void()>& step) const {
  agree([&] {
    if (is_root()) step();
  });
}

}  // namespace roofbeam
