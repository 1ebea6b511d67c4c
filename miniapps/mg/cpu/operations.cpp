#include "miniapps/mg/cpu/operations.hpp"

#include "miniapps/mg/cpu/packing.hpp"
#include "miniapps/mg/cpu/stages.hpp"
#include "miniapps/mg/cpu/tile_team.hpp"
#include "miniapps/mg/cpu/transposing.hpp"

namespace roofbeam::mg::cpu {
namespace {

Blocking blocking_for(const Step& first, const Blocking& of_legs) {
  if (std::holds_alternative<step::CopyIn>(first)) return of_legs.for_copying();
  return std::holds_alternative<step::Widen>(first) ? of_legs.for_updating() : of_legs;
}

bool is_leg(std::span<const Step> steps) {
  return steps.size() > 1 && std::holds_alternative<step::Relax>(steps[1]);
}

std::vector<LevelTables> tables_of(const Plan& plan, Index rank, const MemorySpace& memory) {
  std::vector<LevelTables> levels;
  levels.reserve(plan.levels().size());
  for (std::size_t index = 0; index < plan.levels().size(); ++index)
    levels.emplace_back(plan, index, plan.position_of(rank), memory);
  return levels;
}

Index longest_row(std::span<const LevelTables> levels) {
  Index longest = 0;
  for (const LevelTables& level : levels)
    longest = std::max({longest, level.layout.row_pitch, level.image.row_pitch});
  return longest;
}

class ThreadedOperations : public Operations {
 public:
  ThreadedOperations(const Plan& plan, Index rank, int threads, const KernelSets& kernels,
                     const MemorySpace& memory)
      : kernels_(kernels),
        memory_(memory),
        levels_(tables_of(plan, rank, memory)),
        team_(threads, longest_row(levels_), plan.is_mixed()) {}

  const MemorySpace& memory() const override { return memory_; }
  const Conductances& conductances(std::size_t level) const override { return levels_[level].stencil; }

  Findings run(const Region& region, std::size_t index, std::span<const Step> steps) override {
    const LevelTables& level = levels_[index];
    make_stages(level, kernels_, steps, stages_);
    // A copy that transposes cannot go row by row, so it has a pass of its own.
    std::span<const RowStage> stages = stages_;
    const auto* const in = level.transposes() ? std::get_if<step::CopyIn>(&steps.front()) : nullptr;
    const auto* const out = level.transposes() ? std::get_if<step::CopyOut>(&steps.back()) : nullptr;
    const Box& owned = level.layout.owned;
    const int threads = threads_for(volume(owned), region.threads());
    if (in != nullptr) {
      region.parallel(threads, [&](Worker& worker) {
        worker.count(transpose_in(*in, level.strides, worker) * stages.front().per_cell);
      });
      stages = stages.subspan(1);
    }
    if (out != nullptr) stages = stages.first(stages.size() - 1);
    Findings found;
    if (!stages.empty()) {
      const Tiling tiling(shape_of(owned), lag_of(stages), threads);
      found = team_.run(region,
                        {stages, owned, tiling, blocking_for(steps.front(), level.blocking), is_leg(steps)});
    }
    if (out != nullptr) {
      SpinLock adding;
      region.parallel(threads, [&](Worker& worker) {
        Findings mine;
        worker.count(transpose_out(*out, level.strides, worker, mine) * stages_.back().per_cell);
        const std::scoped_lock lock(adding);
        found.include(mine.least, mine.most);
      });
    }
    // Later passes give what is left in the scratch space a weight of zero, which would not cancel a NaN.
    if (!std::isfinite(found.products)) team_.clear_scratch();
    return found;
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
  KernelSets kernels_;
  const MemorySpace& memory_;
  std::vector<LevelTables> levels_;
  TileTeam team_;
  std::vector<RowStage> stages_;
};

}  // namespace

Backend backend(const KernelSets& kernels, const MemorySpace& memory) {
  return [kernels, &memory](const Plan& plan, Index rank, int threads) {
    return std::make_unique<ThreadedOperations>(plan, rank, threads, kernels, memory);
  };
}

}  // namespace roofbeam::mg::cpu
