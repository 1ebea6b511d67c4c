#pragma once

// Tasks that write to the same entries run in waves. Each works into a room of its own, which holds just
// the determinants that it reaches. Then the crew's threads add all rooms to the output, part by part.

#include <bit>
#include <vector>

#include "common/parallel/signal.hpp"
#include "miniapps/ci/backend.hpp"

namespace roofbeam::ci::cpu {

/// Numbers the determinants that a task reaches, in rising order.
class ReachedDeterminants {
 public:
  explicit ReachedDeterminants(Range all) : first_(all.begin), words_(ceil_div(all.size(), word_bits)) {}

  void mark(Index determinant) { words_[word_of(determinant)].marks |= bit_of(determinant); }

  /// Ends the marking.
  std::vector<std::int32_t> list() {
    std::vector<std::int32_t> marked;
    for (Index word = 0; word < std::ssize(words_); ++word) {
      words_[word].before = std::ssize(marked);
      for (std::uint64_t left = words_[word].marks; left != 0; left &= left - 1)
        marked.push_back(to_int(first_ + word * word_bits + std::countr_zero(left)));
    }
    return marked;
  }

  /// The marked ones before it.
  Index number_of(Index determinant) const {
    const Word& word = words_[word_of(determinant)];
    if (word.marks == UINT64_MAX) return word.before + (determinant - first_) % word_bits;
    return word.before + std::popcount(word.marks & (bit_of(determinant) - 1));
  }

 private:
  static constexpr Index word_bits = 64;

  struct Word {
    std::uint64_t marks = 0;
    Index before = 0;
  };

  std::size_t word_of(Index determinant) const {
    return static_cast<std::size_t>(determinant - first_) / word_bits;
  }
  std::uint64_t bit_of(Index determinant) const {
    return std::uint64_t{1} << static_cast<std::size_t>(determinant - first_) % word_bits;
  }

  Index first_;
  std::vector<Word> words_;
};

/// The parts of the output that are added to side by side. They go round the crew's ranks, since a task's
/// entries cluster.
class OutputParts {
 public:
  static constexpr Index of_another_rank = -1;

  struct Part {
    Index end;
    Index number;  ///< Among this rank's.
  };

  static Index of_a_rank(int threads) { return Index{4} * threads; }

  OutputParts(Range output, const TeamPlace& place, int threads)
      : first_(output.begin),
        crew_size_(place.crew.size()),
        own_(place.place_in_crew()),
        length_(round_up(ceil_div(output.size(), crew_size_ * of_a_rank(threads)), cache_line_doubles)) {}

  Part part_with(Index at) const {
    const Index part = (at - first_) / length_;
    return {first_ + (part + 1) * length_, part % crew_size_ == own_ ? part / crew_size_ : of_another_rank};
  }

 private:
  Index first_;
  Index crew_size_;
  Index own_;
  Index length_;
};

/// One thread of a crew, during one term.
class Hand {
 public:
  /// The rank's threads have the same tickets.
  Hand(Worker& worker, Tickets& tickets, const std::function<void()>& meet_crew)
      : worker_(worker), tickets_(tickets), meet_crew_(meet_crew) {}

  Worker& worker() const { return worker_; }
  /// Without its waits.
  double busy_seconds() const { return omp_get_wtime() - start_; }

  void wait_for_all() {
    const double before = omp_get_wtime();
    worker_.barrier();
    if (meet_crew_) {
      if (worker_.index() == 0) meet_crew_();
      worker_.barrier();
    }
    start_ += omp_get_wtime() - before;
  }

  /// Threads take the rank's tasks as they come free, or each its own if there are no more. They must wait
  /// for all before they call this again.
  template <class Run>
  void take_tasks(Range tasks, const Run& run) {
    if (tasks.size() <= worker_.team_size()) {
      if (worker_.index() < tasks.size()) run(tasks.begin + worker_.index());
      return;
    }
    for (Index next = tickets_.take() - taken_; next < tasks.size(); next = tickets_.take() - taken_)
      run(tasks.begin + next);
    taken_ += tasks.size() + worker_.team_size();  // Each thread's last ticket is a blank.
  }

 private:
  Worker& worker_;
  Tickets& tickets_;
  const std::function<void()>& meet_crew_;
  Index taken_ = 0;
  double start_ = omp_get_wtime();
};

}  // namespace roofbeam::ci::cpu
