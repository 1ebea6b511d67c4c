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
        assignment_(plan.teams.assignment(rank)),
        slice_(plan.teams.slice(rank)),
        threads_(threads),
        blocked_(plan.structure, assignment_, kernels, threads) {}

  const MemorySpace& memory() const override { return host_memory(); }

  std::unique_ptr<LoadedOperator> load(OperatorTables op, Algorithm algorithm) override {
    auto loaded = std::make_unique<HostOperator>(std::move(op));
    loaded->times.thread_seconds.resize(threads_);
    if (algorithm != Algorithm::blocked)
      loaded->bundles = std::make_unique<BundleProduct>(plan_, loaded->values, assignment_, threads_);
    return loaded;
  }

  void multiply_term(const Region& region, LoadedOperator& op, int term, const double* x,
                     double* y) override {
    const OperatorTables& values = dynamic_cast<HostOperator&>(op).values;
    region.parallel([&](Worker& worker) {
      op.times.thread_seconds[worker.index()][term] = blocked_.apply(worker, values, term, x, y);
    });
  }

  void multiply_bundles(const Region& region, LoadedOperator& op, const double* x, double* y) override {
    dynamic_cast<HostOperator&>(op).bundles->apply(region, x, y, op.times);
  }

  void sum(const Region& region, std::span<const Summand> summands, double* y) override {
    region.parallel([&](Worker& worker) {
      const Range own = worker.share(slice_);
      Index sums = 0;
      for (Index first = own.begin; first < own.end; first += plan_.cached.sums) {
        const Range some{first, std::min(own.end, first + plan_.cached.sums)};
        std::fill_n(y + (first - slice_.begin), some.size(), 0.0);
        for (const auto& [states, values] : summands) {
          const Range both = common_part(some, states);
          for (Index at = both.begin; at < both.end; ++at) y[at - slice_.begin] += values[at - states.begin];
          sums += both.size();
        }
      }
      worker.count({sums, double_bytes * (sums + own.size())});
    });
  }

 private:
  const Plan& plan_;
  TeamPlace assignment_;
  Range slice_;
  int threads_;
  BlockedProduct blocked_;
};

}  // namespace

Backend backend(const Kernels& kernels, const VectorKernels& on_vectors) {
  return [kernels, on_vectors](const Plan& plan, Index rank, int threads) {
    return std::make_unique<ThreadedOperations>(plan, rank, threads, kernels, on_vectors);
  };
}

}  // namespace roofbeam::ci::cpu
