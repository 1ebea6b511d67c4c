#include "miniapps/ci/product/product.hpp"

#include "miniapps/ci/product/bundles.hpp"

namespace roofbeam::ci {

std::shared_ptr<const Operator> agreed_operator(const Structure& structure, const Space& space,
                                                const Interaction& interaction, const Communicator& world) {
  std::shared_ptr<const Operator> op;
  world.agree([&] { op = std::make_shared<Operator>(structure, space, interaction); });
  return op;
}

Product::Product(const Structure& structure, const Teams& teams, const Operator& hamiltonian,
                 Algorithm algorithm, const Kernels& kernels, const Communicator& world, Profiler& profiler)
    : slice_(share(structure.basis.dimension(), world.size(), world.rank())) {
  world.agree([&] {
    const Assignment assignment = teams.assignment(world.rank());
    if (world.size() > 1) exchange_.emplace(structure.basis, teams, world, profiler);
    blocked_ = std::make_unique<BlockedProduct>(structure, hamiltonian, assignment, kernels, profiler);
    if (algorithm != Algorithm::blocked)
      bundles_ = std::make_unique<BundleProduct>(structure, hamiltonian, assignment, algorithm, profiler);
  });
}

void Product::across_ranks(const double* x, double* y,
                           const std::function<void(const double*, double*)>& apply_block) {
  if (!exchange_) {
    apply_block(x, y);
    return;
  }
  apply_block(exchange_->gather(x), exchange_->output());
  exchange_->reduce(y);
}

void Product::apply(const double* x, double* y) {
  across_ranks(x, y,
               [&](const double* from, double* to) { (bundles_ ? *bundles_ : *blocked_).apply(from, to); });
}

void Product::apply(const Operator& op, const double* x, double* y) {
  across_ranks(x, y, [&](const double* from, double* to) { blocked_->apply(op, from, to); });
}

}  // namespace roofbeam::ci
