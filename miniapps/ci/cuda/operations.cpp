#include "miniapps/ci/cuda/operations.hpp"

#include <cmath>
#include <stdexcept>

#include "miniapps/ci/cuda/force_tables.hpp"
#include "miniapps/ci/cuda/vector_operations.hpp"

namespace roofbeam::ci::cuda {
namespace {

struct GpuOperator : LoadedOperator {
  std::array<gpu::Table<double>, 2> energies;
  std::vector<ForceTables::Matrices> forces;
  int bound_exponent = 0;
};

class GpuOperations : public SliceOperations {
 public:
  using SliceOperations::SliceOperations;

  Index take_place(const TeamPlace& place) override {
    place_ = place;
    for (int term = rows_term; term < terms; ++term) forces_.emplace_back(plan().structure, term, place);
    return 0;
  }

  std::unique_ptr<LoadedOperator> load(OperatorTables op, Algorithm /*algorithm*/) override {
    auto loaded = std::make_unique<GpuOperator>();
    double bound = std::numeric_limits<double>::min();
    for (const int which : {rows, columns}) {
      loaded->energies[which].assign(op.energies[which]);
      const auto [least, most] = std::ranges::minmax(op.energies[which]);
      bound += std::max(-least, most);
    }
    for (int term = rows_term; term < terms; ++term)
      bound += loaded->forces.emplace_back(forces_[term - rows_term].matrices_of(op.elements[term])).bound;
    loaded->bound_exponent = std::ilogb(std::min(bound, std::numeric_limits<double>::max())) + 1;
    return loaded;
  }

  void multiply_term(const Region& region, LoadedOperator& loaded, int term,
                     const BlockArrays& arrays) override {
    const auto& op = dynamic_cast<const GpuOperator&>(loaded);
    const Range input = plan().structure.basis.states_of(place_.input);
    const Range output = plan().structure.basis.states_of(place_.output);
    const FixedSums sums{arrays.x,         arrays.y, input.size(), output.size(), largest_bits_.data(),
                         op.bound_exponent};
    if (term == diagonal_term) {
      const Range own = share(common_part(input, output), place_.team_size, place_.member);
      begin_sums(sums,
                 {rows_view(), op.energies[rows].data(), op.energies[columns].data(), input.begin,
                  output.begin, own},
                 most_blocks());
      region.count({2 * own.size(), double_bytes * (input.size() + own.size() + output.size())});
      return;
    }
    const ForceTables& force = forces_[term - rows_term];
    add_force(sums, force.view(), op.forces[term - rows_term].tiles.data());
    region.count(force.work());
    // The tasks' order lets the cache serve all but the first use of an entry.
    if (force.view().run_count > 0)
      region.count({.bytes = double_bytes * (input.size() + 2 * output.size())});
    if (term + 1 < terms) return;
    end_sums(sums, most_blocks());
    region.count({.bytes = 2 * double_bytes * output.size()});
  }

  void multiply_bundles(const Region& /*region*/, LoadedOperator& /*op*/,
                        const BlockArrays& /*arrays*/) override {
    throw std::logic_error("a plan for a GPU has only the blocked algorithm");
  }

 private:
  TeamPlace place_;
  std::vector<ForceTables> forces_;
  gpu::Room<std::int64_t> largest_bits_{1};
};

}  // namespace

Backend backend() {
  return [](const Plan& plan, Index rank, int /*threads*/) {
    return std::make_unique<GpuOperations>(plan, rank);
  };
}

}  // namespace roofbeam::ci::cuda
