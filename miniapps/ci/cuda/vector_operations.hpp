#pragma once

#include "common/gpu/table.hpp"
#include "miniapps/ci/backend.hpp"
#include "miniapps/ci/cuda/product_kernels.hpp"
#include "miniapps/ci/cuda/vector_kernels.hpp"

namespace roofbeam::ci::cuda {

/// The half of the operations that works on a rank's slices.
class SliceOperations : public Operations {
 public:
  SliceOperations(const Plan& plan, Index rank);

  const MemorySpace& memory() const override { return gpu_runtime().memory(); }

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

 protected:
  const Plan& plan() const { return plan_; }
  /// Enough to fill the GPU.
  Index most_blocks() const;
  RowsView rows_view() const {
    return {row_starts_.data(), first_columns_.data(), to_int(first_columns_.size())};
  }

 private:
  EntryPass pass_over(Index entries) const;
  /// Over the slice, with its partials from this sum on.
  EntryPass summing_pass(Index first_sum) const;
  void make_room_for_sums(Index count) { partials_.hold(count * pass_over(slice_.size()).blocks); }
  std::vector<double> fetch_sums(Index count) const;

  const Plan& plan_;
  Range slice_;
  gpu::Table<Index> row_starts_;
  gpu::Table<std::int32_t> first_columns_;
  gpu::Room<double> partials_;
  // Of a rotation.
  gpu::Table<StoredVector> sources_;
  gpu::Table<double> weights_;
  gpu::Table<double*> targets_;
  gpu::Room<double> waiting_;
};

}  // namespace roofbeam::ci::cuda
