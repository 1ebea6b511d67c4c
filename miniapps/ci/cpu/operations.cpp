#include "miniapps/ci/cpu/operations.hpp"

#include <algorithm>

#include "miniapps/ci/cpu/blocked.hpp"
#include "miniapps/ci/cpu/bundles.hpp"
#include "miniapps/ci/cpu/vector_operations.hpp"

namespace roofbeam::ci::cpu {
namespace {

struct HostOperator : LoadedOperator {
  explicit HostOperator(OperatorTables op) : values(std::move(op)) {}

  OperatorTables values;
  std::unique_ptr<BundleProduct> bundles;
};

class ThreadedOperations : public VectorOperations {
 public:
  ThreadedOperations(const Plan& plan, Index rank, int threads, const Kernels& kernels,
                     const VectorKernels& on_vectors)
      : VectorOperations(plan, rank, threads, on_vectors),
        plan_(plan),
        kernels_(kernels),
        threads_(threads) {}

  const MemorySpace& memory() const override { return host_memory(); }

  Index take_place(const TeamPlace& place) override {
    place_ = place;
    blocked_ = std::make_unique<BlockedProduct>(plan_.structure, place, kernels_, threads_);
    return blocked_->room();
  }

  std::unique_ptr<LoadedOperator> load(OperatorTables op, Algorithm algorithm) override {
    auto loaded = std::make_unique<HostOperator>(std::move(op));
    loaded->times.thread_seconds.resize(threads_);
    if (algorithm != Algorithm::blocked)
      loaded->bundles = std::make_unique<BundleProduct>(plan_, loaded->values, place_, threads_);
    return loaded;
  }

  void multiply_term(const Region& region, LoadedOperator& op, int term, const BlockArrays& arrays) override {
    const OperatorTables& values = dynamic_cast<HostOperator&>(op).values;
    Tickets tickets;
    region.parallel(blocked_->threads(term), [&](Worker& worker) {
      Hand hand(worker, tickets, arrays.meet);
      blocked_->apply(hand, values, term, arrays);
      op.times.thread_seconds[worker.index()][term] = hand.busy_seconds();
    });
    if (arrays.meet) arrays.meet();
  }

  void multiply_bundles(const Region& region, LoadedOperator& op, const BlockArrays& arrays) override {
    dynamic_cast<HostOperator&>(op).bundles->apply(region, arrays.x, arrays.y, op.times);
    if (arrays.meet) arrays.meet();
  }

 private:
  const Plan& plan_;
  Kernels kernels_;
  int threads_;
  TeamPlace place_;
  std::unique_ptr<BlockedProduct> blocked_;
};

}  // namespace

Backend backend(const Kernels& kernels, const VectorKernels& on_vectors) {
  return [kernels, on_vectors](const Plan& plan, Index rank, int threads) {
    return std::make_unique<ThreadedOperations>(plan, rank, threads, kernels, on_vectors);
  };
}

}  // namespace roofbeam::ci::cpu
