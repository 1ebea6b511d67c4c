#include "miniapps/fmm/cuda/operations.hpp"

#include "miniapps/fmm/cuda/boxes.hpp"
#include "miniapps/fmm/cuda/far_field.hpp"
#include "miniapps/fmm/cuda/likely_errors.hpp"
#include "miniapps/fmm/cuda/packing.hpp"
#include "miniapps/fmm/cuda/point_store.hpp"
#include "miniapps/fmm/cuda/sorter.hpp"

namespace roofbeam::fmm::cuda {
namespace {

constexpr Index record_bytes = sizeof(Record);

Strided rows_of(const ConstResults& results, int kind) {
  return {results.at(kind, 0), results.wanted[kind] ? results.count : 0, results.strides[kind]};
}

class GpuOperations : public Operations {
 public:
  GpuOperations(const Products& products, const Backend& of_host) : products_(products), host_(of_host()) {}

  const MemorySpace& memory() const override { return gpu_runtime().memory(); }
  void compute_operators(const Plan& plan, const TableMaker& /*make_table*/) override {
    far_.reset();
    far_ = std::make_unique<FarFieldOnGpu>(plan, products_);
  }
  void copy_rows(const Strided& rows, Index width, double* to) override { cuda::copy_rows(rows, width, to); }

  Extent fill_records(const Region& region, const Strided& rows, std::optional<double> period,
                      Records& records) override {
    records.count = rows.count;
    region.count({.bytes = rows.count * 2 * record_bytes});
    return cuda::fill_records(rows, period, records.sorted.hold(rows.count), scratch_);
  }
  void sort(const Region& region, const Plan& /*plan*/, Tree& tree, std::span<Records> sets, Index limit,
            const Reductions& reductions) override {
    grower_.grow(TreeGrower::From::root, tree, sets, limit, sorter_, reductions, region);
  }
  void split(const Region& region, const Plan& /*plan*/, Tree& tree, std::span<Records> sets, Index limit,
             const Reductions& reductions) override {
    grower_.grow(TreeGrower::From::leaves, tree, sets, limit, sorter_, reductions, region);
  }
  void find_neighbours(const Region& /*region*/, const Tree& tree, const NodesByLevel& levels,
                       Neighbours& neighbours) override {
    boxes_.find_neighbours(tree, levels, neighbours);
  }
  void make_lists(const Region& region, const Plan& plan, EssentialTree& tree) override {
    region.count({.bytes = boxes_.make_lists(plan, tree) * Index{sizeof(Node) + 2 * sizeof(Around)}});
  }
  void arrange(const Region& region, const Plan& plan, const EssentialTree& tree,
               std::span<const Records> sets) override {
    plan_ = &plan;
    tree_ = &tree;
    boxes_.take_nodes(tree);  // They now have their slots.
    points_.take_points(region, tree, sets);
    near_.arrange(plan, tree, boxes_.view());
    if (!plan.is_direct) far_->arrange(tree, boxes_.view(), points_.view());
  }

  double take_charges(const Region& region, const Strided& charges) override {
    return points_.take_charges(region, charges);
  }
  void begin_sums(const Region& region, double unit, Buffer<Record>& /*room*/) override {
    points_.begin_sums(region, unit);
  }
  void give_results(const Region& region, double unit, const Results& results) override {
    points_.give_results(region, unit, results);
  }

  void p2m(const Region& region) override { far_->p2m(region); }
  void m2m(const Region& region, Index level) override { far_->m2m(region, level); }
  Index p2p(const Region& region, const Meanwhile& /*meanwhile*/) override {
    return near_.sum(region, *plan_, boxes_.view(), points_.view());
  }
  void m2p(const Region& region) override { far_->m2p(region); }
  void convert_multipoles(const Region& region) override { far_->convert_multipoles(region); }
  Index m2l(const Region& region, const Meanwhile& /*meanwhile*/) override { return far_->m2l(region); }
  void p2l(const Region& region) override { far_->p2l(region); }
  void l2l(const Region& region, Index level) override { far_->l2l(region, level); }
  void l2p(const Region& region) override { far_->l2p(region); }
  Moments moments(const Region& region) override { return points_.moments(region, tree_->side); }
  void add_background(const Region& region, const Moments& all) override {
    points_.add_background(region, tree_->side, all);
  }

  void pack(const Region& region, Cargo cargo, const PackingList& list, double* to) override {
    copy_listed(region, cargo, list, to, true);
  }
  void unpack(const Region& region, Cargo cargo, const PackingList& list, const double* from) override {
    copy_listed(region, cargo, list, const_cast<double*>(from), false);
  }
  void line_up(const Region& region, const Record* from, std::span<const Range> pieces, Record* to,
               Index* origins) override {
    const LinedUpRuns::View runs = runs_.assign(pieces);
    copy_runs(from, runs, to, origins);
    region.count({.bytes = runs.items * (2 * record_bytes + double_bytes)});
  }
  void renumber(const Region& region, std::span<Record> records) override {
    cuda::renumber(records);
    region.count({.bytes = std::ssize(records) * (record_bytes + double_bytes)});
  }
  void gather(const Region& region, const Strided& charges, const Index* origins, double* to) override {
    cuda::gather(charges, 1, origins, charges.count, to);
    region.count({.bytes = charges.count * 3 * double_bytes});
  }
  void scatter(const Region& region, const double* rows, const Index* origins,
               const Results& results) override {
    cuda::scatter(rows, origins, results);
    region.count({.bytes = results.count * 9 * double_bytes});
  }

  Norms squares_of(const ConstResults& results) override {
    return {squares_of(rows_of(results, 0), 1), squares_of(rows_of(results, 1), 3)};
  }
  double sum_of(const Strided& charges) override { return cuda::sum_of(charges, scratch_); }
  Norms even_powers_of(const Strided& charges) override { return cuda::even_powers_of(charges, 1, scratch_); }
  std::vector<double> translated_strengths() override { return far_->translated_strengths(); }
  void add_p2l_strengths(std::span<double> incoming) override {
    cuda::add_p2l_strengths(*tree_, boxes_.view(), points_.view(), incoming);
  }
  ByCause<Norms> place_likely_errors(const Region& /*region*/, std::span<const double> incoming) override {
    const PointView& points = points_.view();
    cuda::place_likely_errors(*tree_, boxes_.view(), points, far_->strengths(), incoming);
    const Index count = points.count[target_set];
    const auto of_row = [&](Index row) { return squares_of({points.sums + row * count, count}, 1); };
    return {{of_row(0), of_row(1)}, {of_row(2), of_row(3)}};
  }
  void mix_likely_errors(const ByCause<std::array<double, 2>>& factors) override {
    cuda::mix_likely_errors(points_.view(), factors);
  }

  Drawn draw(const Lottery& lottery) override {
    Lottery on_host = lottery;
    std::vector<std::vector<double>> values;
    for (auto& [guide, kind, factor] : on_host.guides) {
      const double* const first = values.emplace_back(fetch(rows_of(guide, kind), kind == 0 ? 1 : 3)).data();
      guide = {.potential = first, .gradient = first, .count = guide.count, .wanted = guide.wanted};
    }
    return host_->draw(on_host);
  }
  std::vector<double> pick_rows(const Strided& rows, Index width, std::span<const Index> numbers) override {
    const gpu::Table<Index> on_gpu(numbers);
    cuda::gather(rows, width, on_gpu.data(), on_gpu.size(), scratch_.hold(on_gpu.size() * width));
    return gpu::fetch(scratch_.data(), on_gpu.size() * width);
  }
  std::vector<ReferenceSum> reference_sums(const Plan& plan, double accuracy, const Strided& sources,
                                           const Strided& charges, const Strided& targets) override {
    return host_->reference_sums(plan, accuracy, {fetch(sources, 3).data(), sources.count, 3},
                                 {fetch(charges, 1).data(), charges.count}, targets);
  }

 private:
  void copy_listed(const Region& region, Cargo cargo, const PackingList& list, double* packed,
                   bool is_packing) {
    packer_.copy(cargo, list, boxes_.view(), points_.view(), far_ ? far_->expansions() : DenseRows{}, packed,
                 is_packing);
    region.count({.bytes = 2 * list.size() * double_bytes});
  }

  long double squares_of(const Strided& rows, Index width) {
    return cuda::even_powers_of(rows, width, scratch_)[0];
  }

  std::vector<double> fetch(const Strided& rows, Index width) {
    cuda::copy_rows(rows, width, scratch_.hold(rows.count * width));
    return gpu::fetch(scratch_.data(), rows.count * width);
  }

  Products products_;
  std::unique_ptr<Operations> host_;
  const Plan* plan_ = nullptr;
  const EssentialTree* tree_ = nullptr;
  TreeGrower grower_;
  SorterOnGpu sorter_;
  Boxes boxes_;
  PointsOnGpu points_;
  NearField near_;
  std::unique_ptr<FarFieldOnGpu> far_;
  Packer packer_;
  LinedUpRuns runs_;
  gpu::Room<double> scratch_;
};

}  // namespace

Backend backend(const Products& products, const Backend& of_host) {
  return [products, of_host] { return std::make_unique<GpuOperations>(products, of_host); };
}

}  // namespace roofbeam::fmm::cuda
