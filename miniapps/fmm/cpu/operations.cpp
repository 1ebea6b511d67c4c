#include "miniapps/fmm/cpu/operations.hpp"

#include <algorithm>

#include "miniapps/fmm/cpu/background.hpp"
#include "miniapps/fmm/cpu/likely_errors.hpp"
#include "miniapps/fmm/cpu/list_maker.hpp"
#include "miniapps/fmm/cpu/near_field.hpp"
#include "miniapps/fmm/cpu/neighbour_search.hpp"
#include "miniapps/fmm/cpu/reference_sums.hpp"
#include "miniapps/fmm/cpu/rows.hpp"
#include "miniapps/fmm/cpu/sorter.hpp"
#include "miniapps/fmm/plan/pair_sums.hpp"

namespace roofbeam::fmm::cpu {
namespace {

/// Calls `copy(node, its place in the buffer)` for each, on as many threads as pay.
template <class Copy>
void for_each_listed(const Region& region, const PackingList& list, const Copy& copy) {
  region.parallel(team_for_points(list.size() / 2, region.threads()), [&](Worker& worker) {
    const Range mine = worker.share({0, std::ssize(list.nodes())});
    for (Index i = mine.begin; i < mine.end; ++i) copy(list.nodes()[i], list.values_of(i));
    if (worker.index() == 0) worker.count({.bytes = 2 * list.size() * double_bytes});
  });
}

class CpuOperations : public Operations {
 public:
  CpuOperations(const Kernels& kernels, const MemorySpace& memory)
      : kernels_(kernels), memory_(memory), store_(memory) {}

  const MemorySpace& memory() const override { return memory_; }
  void compute_operators(const Plan& plan, const TableMaker& make_table) override {
    far_.reset();
    far_ = std::make_unique<FarField>(plan, kernels_, store_, memory_, make_table);
  }
  void copy_rows(const Strided& rows, Index width, double* to) override { cpu::copy_rows(rows, width, to); }

  Extent fill_records(const Region& region, const Strided& rows, std::optional<double> period,
                      Records& records) override {
    return cpu::fill_records(region, rows, period, records);
  }
  void sort(const Region& region, const Plan& plan, Tree& tree, std::span<Records> sets, Index limit,
            const Reductions& reductions) override {
    grower_.grow(TreeGrower::From::root, tree, sets, limit, sorter_.in_pieces_of(plan.points_in_a_piece()),
                 reductions, region);
  }
  void split(const Region& region, const Plan& plan, Tree& tree, std::span<Records> sets, Index limit,
             const Reductions& reductions) override {
    grower_.grow(TreeGrower::From::leaves, tree, sets, limit, sorter_.in_pieces_of(plan.points_in_a_piece()),
                 reductions, region);
  }
  void find_neighbours(const Region& region, const Tree& tree, const NodesByLevel& levels,
                       Neighbours& neighbours) override {
    search_neighbours(region, tree, levels, neighbours);
  }
  void make_lists(const Region& region, const Plan& plan, EssentialTree& tree) override {
    list_maker_.make(region, tree, plan.mutual, plan.direct_limit);
  }
  void arrange(const Region& region, const Plan& plan, const EssentialTree& tree,
               std::span<const Records> sets) override {
    plan_ = &plan;
    tree_ = &tree;
    store_.take_points(tree, sets, region);
    if (!plan.is_direct) far_->hold(plan, tree, region.threads());
  }

  double take_charges(const Region& region, const Strided& charges) override {
    return store_.take_charges(charges, region);
  }
  void begin_sums(const Region& region, double unit, Buffer<Record>& room) override {
    store_.begin_sums(unit, room, region);
  }
  void give_results(const Region& region, double unit, const Results& results) override {
    store_.give_results(unit, results, region);
  }

  void p2m(const Region& region) override { far_->p2m(region); }
  void m2m(const Region& region, Index level) override { far_->m2m(region, level); }
  Index p2p(const Region& region, const Meanwhile& meanwhile) override {
    return sum_near_field(*tree_, tree_->lists.p2p, store_, *plan_, kernels_, region, meanwhile);
  }
  void m2p(const Region& region) override { far_->m2p(region); }
  void convert_multipoles(const Region& region) override { far_->convert_multipoles(region); }
  Index m2l(const Region& region, const Meanwhile& meanwhile) override {
    return far_->m2l(region, meanwhile);
  }
  void p2l(const Region& region) override { far_->p2l(region); }
  void l2l(const Region& region, Index level) override { far_->l2l(region, level); }
  void l2p(const Region& region) override { far_->l2p(region); }
  Moments moments(const Region& region) override { return moments_of(store_, tree_->side, region); }
  void add_background(const Region& region, const Moments& all) override {
    cpu::add_background(store_, tree_->side, all, region);
  }

  void pack(const Region& region, Cargo cargo, const PackingList& list, double* to) override {
    for_each_listed(region, list, [&](int node, Range place) {
      const std::span values(to + place.begin, to + place.end);
      if (cargo == Cargo::sources) {
        store_.pack(tree_->nodes[node], values);
      } else {
        std::copy_n(far_->expansion(node), values.size(), values.begin());
      }
    });
  }
  void unpack(const Region& region, Cargo cargo, const PackingList& list, const double* from) override {
    for_each_listed(region, list, [&](int node, Range place) {
      const std::span values(from + place.begin, from + place.end);
      if (cargo == Cargo::sources) {
        store_.unpack(tree_->nodes[node], values);
      } else {
        std::ranges::copy(values, far_->expansion(node));
      }
    });
  }
  void line_up(const Region& region, const Record* from, std::span<const Range> pieces, Record* to,
               Index* origins) override {
    cpu::line_up(region, from, pieces, to, origins);
  }
  void renumber(const Region& region, std::span<Record> records) override { cpu::renumber(region, records); }
  void gather(const Region& region, const Strided& charges, const Index* origins, double* to) override {
    cpu::gather(region, charges, origins, to);
  }
  void scatter(const Region& region, const double* rows, const Index* origins,
               const Results& results) override {
    cpu::scatter(region, rows, origins, results);
  }

  Norms squares_of(const ConstResults& results) override {
    return sum_of_pairs(results.count,
                        [&](Index i) { return Norms{results.square_at(0, i), results.square_at(1, i)}; });
  }
  double sum_of(const Strided& charges) override {
    return static_cast<double>(
        sum_of_pairs(charges.count, [&](Index i) { return Norms{*charges[i], 0}; })[0]);
  }
  Norms even_powers_of(const Strided& charges) override {
    return sum_of_pairs(charges.count,
                        [&](Index i) { return Norms{squared(*charges[i]), squared(squared(*charges[i]))}; });
  }
  std::vector<double> translated_strengths() override { return cpu::translated_strengths(*tree_, *far_); }
  void add_p2l_strengths(std::span<double> incoming) override {
    cpu::add_p2l_strengths(*tree_, store_, incoming);
  }
  ByCause<Norms> place_likely_errors(const Region& region, std::span<const double> incoming) override {
    return cpu::place_likely_errors(region, *tree_, store_, *far_, incoming);
  }
  void mix_likely_errors(const ByCause<std::array<double, 2>>& factors) override {
    cpu::mix_likely_errors(store_, factors);
  }
  Drawn draw(const Lottery& lottery) override { return cpu::draw(lottery); }
  std::vector<double> pick_rows(const Strided& rows, Index width, std::span<const Index> numbers) override {
    return cpu::pick_rows(rows, width, numbers);
  }
  std::vector<ReferenceSum> reference_sums(const Plan& plan, double accuracy, const Strided& sources,
                                           const Strided& charges, const Strided& targets) override {
    return cpu::reference_sums(kernels_, plan, accuracy, sources, charges, targets);
  }

 private:
  Kernels kernels_;
  const MemorySpace& memory_;
  const Plan* plan_ = nullptr;
  const EssentialTree* tree_ = nullptr;
  TreeGrower grower_;
  Sorter sorter_;
  ListMaker list_maker_;
  PointStore store_;
  std::unique_ptr<FarField> far_;
};

}  // namespace

Backend backend(const Kernels& kernels, const MemorySpace& memory) {
  return [kernels, &memory] { return std::make_unique<CpuOperations>(kernels, memory); };
}

}  // namespace roofbeam::fmm::cpu
