// The solver on a back end whose memory, like a device's, cannot be read from above the seam.

#include <gtest/gtest.h>

#include "miniapps/fmm/cpu/operations.hpp"
#include "miniapps/fmm/problem/built_in.hpp"
#include "miniapps/fmm/solver.hpp"
#include "tests/support/guarded_memory.hpp"
#include "tests/support/plain_ewald.hpp"
#include "tests/support/plain_sum.hpp"

namespace roofbeam::fmm {
namespace {

class GuardedOperations : public Operations {
  /// Opens the memory until the end of the expression.
  struct Opened {
    GuardedMemory::Access access;
    Operations* operations;

    Operations* operator->() const { return operations; }
  };

  Opened open() const { return {GuardedMemory::Access(memory_), inner_.get()}; }

  const GuardedMemory& memory_;
  std::unique_ptr<Operations> inner_;

 public:
  explicit GuardedOperations(const GuardedMemory& memory)
      : memory_(memory), inner_(cpu::backend(cpu::kernels(Target().instruction_set), memory)()) {}

  const MemorySpace& memory() const override { return memory_; }
  void compute_operators(const Plan& plan, const TableMaker& make_table) override {
    open()->compute_operators(plan, make_table);
  }
  void copy_rows(const Strided& rows, Index width, double* to) override {
    open()->copy_rows(rows, width, to);
  }
  Extent fill_records(const Region& region, const Strided& rows, std::optional<double> period,
                      Records& records) override {
    return open()->fill_records(region, rows, period, records);
  }
  void sort(const Region& region, const Plan& plan, Tree& tree, std::span<Records> sets, Index limit,
            const Reductions& reductions) override {
    open()->sort(region, plan, tree, sets, limit, reductions);
  }
  void split(const Region& region, const Plan& plan, Tree& tree, std::span<Records> sets, Index limit,
             const Reductions& reductions) override {
    open()->split(region, plan, tree, sets, limit, reductions);
  }
  void find_neighbours(const Region& region, const Tree& tree, const NodesByLevel& levels,
                       Neighbours& neighbours) override {
    open()->find_neighbours(region, tree, levels, neighbours);
  }
  void make_lists(const Region& region, const Plan& plan, EssentialTree& tree) override {
    open()->make_lists(region, plan, tree);
  }
  void arrange(const Region& region, const Plan& plan, const EssentialTree& tree,
               std::span<const Records> sets) override {
    open()->arrange(region, plan, tree, sets);
  }
  double take_charges(const Region& region, const Strided& charges) override {
    return open()->take_charges(region, charges);
  }
  void begin_sums(const Region& region, double unit, Buffer<Record>& room) override {
    open()->begin_sums(region, unit, room);
  }
  void give_results(const Region& region, double unit, const Results& results) override {
    open()->give_results(region, unit, results);
  }
  void p2m(const Region& region) override { open()->p2m(region); }
  void m2m(const Region& region, Index level) override { open()->m2m(region, level); }
  Index p2p(const Region& region, const Meanwhile& meanwhile) override {
    return open()->p2p(region, meanwhile);
  }
  void m2p(const Region& region) override { open()->m2p(region); }
  void convert_multipoles(const Region& region) override { open()->convert_multipoles(region); }
  Index m2l(const Region& region, const Meanwhile& meanwhile) override {
    return open()->m2l(region, meanwhile);
  }
  void p2l(const Region& region) override { open()->p2l(region); }
  void l2l(const Region& region, Index level) override { open()->l2l(region, level); }
  void l2p(const Region& region) override { open()->l2p(region); }
  Moments moments(const Region& region) override { return open()->moments(region); }
  void add_background(const Region& region, const Moments& all) override {
    open()->add_background(region, all);
  }
  void pack(const Region& region, Cargo cargo, const PackingList& list, double* to) override {
    open()->pack(region, cargo, list, to);
  }
  void unpack(const Region& region, Cargo cargo, const PackingList& list, const double* from) override {
    open()->unpack(region, cargo, list, from);
  }
  void line_up(const Region& region, const Record* from, std::span<const Range> pieces, Record* to,
               Index* origins) override {
    open()->line_up(region, from, pieces, to, origins);
  }
  void renumber(const Region& region, std::span<Record> records) override {
    open()->renumber(region, records);
  }
  void gather(const Region& region, const Strided& charges, const Index* origins, double* to) override {
    open()->gather(region, charges, origins, to);
  }
  void scatter(const Region& region, const double* rows, const Index* origins,
               const Results& results) override {
    open()->scatter(region, rows, origins, results);
  }
  Norms squares_of(const ConstResults& results) override { return open()->squares_of(results); }
  double sum_of(const Strided& charges) override { return open()->sum_of(charges); }
  Norms even_powers_of(const Strided& charges) override { return open()->even_powers_of(charges); }
  std::vector<double> translated_strengths() override { return open()->translated_strengths(); }
  void add_p2l_strengths(std::span<double> incoming) override { open()->add_p2l_strengths(incoming); }
  ByCause<Norms> place_likely_errors(const Region& region, std::span<const double> incoming) override {
    return open()->place_likely_errors(region, incoming);
  }
  void mix_likely_errors(const ByCause<std::array<double, 2>>& factors) override {
    open()->mix_likely_errors(factors);
  }
  Drawn draw(const Lottery& lottery) override { return open()->draw(lottery); }
  std::vector<double> pick_rows(const Strided& rows, Index width, std::span<const Index> numbers) override {
    return open()->pick_rows(rows, width, numbers);
  }
  std::vector<ReferenceSum> reference_sums(const Plan& plan, double accuracy, const Strided& sources,
                                           const Strided& charges, const Strided& targets) override {
    return open()->reference_sums(plan, accuracy, sources, charges, targets);
  }
};

/// The caller's rows of four lie in that memory too.
class FmmBackend : public testing::Test {
 protected:
  std::span<const double> own_rows(const std::vector<double>& rows) const {
    const Range mine = share(std::ssize(rows) / 4, world.size(), world.rank());
    return std::span(rows).subspan(4 * mine.begin, 4 * mine.size());
  }

  Array guarded(std::span<const double> values) const {
    Array array(std::ssize(values), memory);
    memory.copy(values.data(), array.data(), array.size() * double_bytes);
    return array;
  }

  double guarded_error(const Choices& choices, const std::vector<double>& sources,
                       const std::vector<double>& targets, const std::vector<double>& exact) {
    const bool mutual = &sources == &targets;
    Solver solver(Plan(choices, 1'000'000, mutual), world, profiler,
                  [&] { return std::make_unique<GuardedOperations>(memory); });
    const Array of_sources = guarded(own_rows(sources));
    const Array of_targets = guarded(own_rows(targets));
    const Array results(of_targets.size(), memory);
    const Strided points{of_sources.data(), of_sources.size() / 4, 4};
    if (mutual) {
      solver.build(points);
    } else {
      solver.build(points, {of_targets.data(), of_targets.size() / 4, 4});
    }
    solver.evaluate({points.first + 3, points.count, 4}, results.span());
    std::vector<double> found(results.size());
    memory.copy(results.data(), found.data(), results.size() * double_bytes);
    auto sums = squared_norms(found, exact);
    world.all_reduce(sums, Reduction::sum);
    return relative_error(sums);
  }

  Communicator world{MPI_COMM_WORLD};
  Profiler profiler{omp_get_max_threads()};
  GuardedMemory memory;
};

TEST_F(FmmBackend, AloneTouchesThePointsOfAnAdaptiveTree) {
  const std::vector<double> sources = built_in_particles(Distribution::plummer, 1, {0, 3000});
  const std::vector<double> others = built_in_particles(Distribution::sphere, 2, {0, 700});
  for (const std::vector<double>* targets : {&sources, &others})
    EXPECT_LT(guarded_error({.tolerance = 1e-3, .leaf_size = 20}, sources, *targets,
                            plain_sum(sources, own_rows(*targets))),
              1e-3);
}

TEST_F(FmmBackend, AloneTouchesPeriodicPointsAndTheirImages) {
  std::vector<double> rows = built_in_particles(Distribution::cube, 0.7, {0, 24});
  std::copy_n(rows.begin(), 3, rows.end() - 4);
  const std::vector<double> exact = plain_ewald(rows, own_rows(rows), 0.7);
  rows[0] += 3 * 0.7;
  EXPECT_LT(guarded_error({.tolerance = 1e-3, .period = 0.7, .leaf_size = 4}, rows, rows, exact), 1e-3);
}

}  // namespace
}  // namespace roofbeam::fmm
