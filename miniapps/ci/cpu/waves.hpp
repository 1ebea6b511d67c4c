#pragma once

// Tasks that write to the same entries run in waves. Each thread works into a room of its own, which holds
// just the determinants that its task reaches. Then every thread adds some parts of all rooms to the output.

#include <bit>
#include <vector>

#include "common/measure/profiler.hpp"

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

/// The parts of the output that this thread adds to. They are spread out, since a task's entries cluster.
template <class Visit>
void for_each_own_part(const Worker& worker, Index threads, Range output, const Visit& visit) {
  const Index parts = 4 * threads;
  for (Index part = worker.index(); part < parts; part += threads)
    visit(share_in_grains(output, cache_line_doubles, parts, part));
}

/// Of one thread, without its waits.
class BusySeconds {
 public:
  double so_far() const { return omp_get_wtime() - start_; }

  void wait_for_all() {
    const double before = omp_get_wtime();
#pragma omp barrier
    start_ += omp_get_wtime() - before;
  }

 private:
  double start_ = omp_get_wtime();
};

}  // namespace roofbeam::ci::cpu
