#pragma once

// The operations on a rank's slices of vectors. Each thread takes its share of them in chunks.

#include "miniapps/ci/backend.hpp"
#include "miniapps/ci/cpu/kernels/vector_kernels.hpp"

namespace roofbeam::ci::cpu {

class VectorOperations : public Operations {
 public:
  VectorOperations(const Plan& plan, Index rank, int threads, const VectorKernels& kernels)
      : plan_(plan), slice_(plan.teams.slice(rank)), threads_(threads), kernels_(kernels) {}

  void sum(const Region& region, std::span<const Summand> summands, double* y) override;
  void set_random(const Region& region, Index seed, double* y) override;
  void copy(const Region& region, const double* x, double* y, Index count) override;
  void scale(const Region& region, double factor, double* y) override;
  std::vector<double> dots(const Region& region, SomeVectors some, SomeVectors others) override;
  std::vector<double> subtract(const Region& region, SomeVectors some, std::span<const double> multiples,
                               SomeVectors others) override;
  double advance(const Region& region, const RecurrenceStep& step, double* y) override;
  void rotate(const Region& region, std::span<const StoredVector> from, std::span<const double> weights,
              SomeVectors to) override;
  std::vector<double> occupations(const Region& region, const double* x) override;

 private:
  int threads_for(Index entries) const { return threads_for_entries(entries, threads_); }
  int threads_for_slice() const { return threads_for(slice_.size()); }
  /// Calls `body(chunk, values)`, where each thread has its own values, which start at zero. Returns the
  /// sums over the threads of the first `summed`.
  template <class Body>
  std::vector<double> over_chunks(const Region& region, Work per_entry, Index summed, Index spare,
                                  const Body& body) const;

  const Plan& plan_;
  Range slice_;
  int threads_;
  VectorKernels kernels_;
};

}  // namespace roofbeam::ci::cpu
