#include "miniapps/mg/cpu/operations.hpp"

#include "miniapps/mg/cpu/packing.hpp"
#include "miniapps/mg/cpu/stages.hpp"
#include "miniapps/mg/cpu/transposing.hpp"

namespace roofbeam::mg::cpu {
namespace {

Blocking blocking_for(const Step& first, const Blocking& of_legs) {
  if (std::holds_alternative<step::CopyIn>(first)) return of_legs.for_copying();
  return std::holds_alternative<step::Widen>(first) ? of_legs.for_updating() : of_legs;
}

class ThreadedOperations : public Operations {
 public:
  ThreadedOperations(const Plan& plan, Index rank, int threads, const KernelSets& kernels,
                     const MemorySpace& memory)
      : kernels_(kernels), memory_(memory), states_(threads) {
    Index longest_row = 0;
    levels_.reserve(plan.levels().size());
    for (std::size_t index = 0; index < plan.levels().size(); ++index) {
      const LevelTables& level = levels_.emplace_back(plan, index, plan.position_of(rank), memory);
      longest_row = std::max({longest_row, level.layout.row_pitch, level.image.row_pitch});
    }
    // Without a gap, a core's prefetcher would take the next thread's lines away from it.
    constexpr Index gap = 2048;
    const Index per_thread = Scratch::size_for(longest_row) + (threads > 1 ? gap : 0);
    const Index singles_per_thread = plan.is_mixed() ? per_thread : 0;
    scratch_ = Array(threads * per_thread);
    single_scratch_ = array_of(threads * singles_per_thread, single_bytes);
    for (int thread = 0; thread < threads; ++thread) {
      states_[thread].scratch.starts = {scratch_.data() + thread * per_thread,
                                        values_of<float>(single_scratch_) + thread * singles_per_thread};
    }
  }

  const MemorySpace& memory() const override { return memory_; }
  const Conductances& conductances(std::size_t level) const override { return levels_[level].stencil; }

  Findings run(const Region& region, std::size_t index, std::span<const Step> steps) override {
    const LevelTables& level = levels_[index];
    make_stages(level, kernels_, steps, stages_);
    // A copy that transposes cannot go row by row, so it has a pass of its own.
    std::span<const RowStage> stages = stages_;
    const auto* const in = level.transposes() ? std::get_if<step::CopyIn>(&steps.front()) : nullptr;
    const auto* const out = level.transposes() ? std::get_if<step::CopyOut>(&steps.back()) : nullptr;
    const int threads = threads_for(volume(level.layout.owned), region.threads());
    if (in != nullptr) {
      region.parallel(threads, [&](Worker& worker) {
        worker.count(transpose_in(*in, level.strides, worker) * stages.front().per_cell);
      });
      stages = stages.subspan(1);
    }
    if (out != nullptr) stages = stages.first(stages.size() - 1);
    if (!stages.empty())
      run_stages(region, threads, stages, blocking_for(steps.front(), level.blocking), states_);
    if (out != nullptr) {
      region.parallel(threads, [&](Worker& worker) {
        worker.count(transpose_out(*out, level.strides, worker, states_[worker.index()].found) *
                     stages_.back().per_cell);
      });
    }
    return take_findings();
  }

  void solve_directly(const Region& region, const Array& inverse, const GridField& f,
                      const GridField& u) override {
    region.parallel(1, [&](Worker& worker) {
      with_value_type(u.value_bytes, [&]<class Real>(Real /*zero*/) {
        const Index n = volume(u.layout.owned);
        std::array<double, most_direct_cells> solution{};
        const double* column = inverse.data();
        for_each_cell(f.layout.owned, [&](const Shape& cell) {
          const double weight = f.at<Real>(cell);
          for (Index row = 0; row < n; ++row) solution[row] += column[row] * weight;
          column += n;
          worker.count({2 * n, n * double_bytes});
        });
        const double* next = solution.data();
        for_each_cell(u.layout.owned,
                      [&](const Shape& cell) { u.at<Real>(cell) = static_cast<Real>(*next++); });
      });
    });
  }

  void pack(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
            std::span<std::byte* const> to) override {
    pack_pieces(region, pieces, from, to);
  }
  void unpack(const Region& region, std::span<const CellPiece> pieces, std::span<std::byte* const> from,
              const GridField& to) override {
    unpack_pieces(region, pieces, from, to);
  }
  void copy(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
            const GridField& to) override {
    copy_pieces(region, pieces, from, to);
  }

 private:
  Findings take_findings() {
    Findings all;
    long double sum = 0;
    for (ThreadState& state : states_) {
      const Findings found = std::exchange(state.found, {});
      sum += std::exchange(state.sum, 0);
      all.products += found.products;
      all.magnitudes += found.magnitudes;
      all.include(found.least, found.most);
    }
    all.sum = static_cast<double>(sum);
    // Later passes give what is left in the scratch space a weight of zero, which would not cancel a NaN.
    if (!std::isfinite(all.products)) {
      for (const Array* scratch : {&scratch_, &single_scratch_}) std::ranges::fill(scratch->span(), 0);
    }
    return all;
  }

  KernelSets kernels_;
  const MemorySpace& memory_;
  std::vector<LevelTables> levels_;
  Array scratch_;
  Array single_scratch_;
  AlignedVector<ThreadState> states_;
  std::vector<RowStage> stages_;
};

}  // namespace

Backend backend(const KernelSets& kernels, const MemorySpace& memory) {
  return [kernels, &memory](const Plan& plan, Index rank, int threads) {
    return std::make_unique<ThreadedOperations>(plan, rank, threads, kernels, memory);
  };
}

}  // namespace roofbeam::mg::cpu
