#include "miniapps/ci/app/job.hpp"

#include <fmt/format.h>

#include <cmath>

#include "miniapps/ci/app/direct_row.hpp"
#include "miniapps/ci/model/set_up.hpp"
#include "miniapps/ci/model/whole_run.hpp"
#include "miniapps/ci/outcome.hpp"
#include "miniapps/ci/plan/side_by_side.hpp"
#include "miniapps/ci/spectrum/vectors.hpp"

namespace roofbeam::ci {
namespace {

constexpr double row_tolerance = 1e-11;
constexpr Index input_seed = -1;

/// A product with a known input, which can be checked row by row.
class KnownProduct {
 public:
  explicit KnownProduct(Product& product) : product_(product), vectors_(2, product) {
    vectors_.set_random(0, input_seed);
  }

  void run() { product_.apply(vectors_[0], vectors_[1]); }

  /// The worst of some rows, relative to the sum of the sizes of a row's terms.
  double row_error() const {
    const Range slice = product_.slice();
    const Index count = checked_rows(slice.size(), product_.world().size());
    std::vector<Index> states(count);
    std::vector<double> outputs(count);
    for (Index i = 0; i < count; ++i) {
      const Range stretch = share(slice, count, i);
      states[i] = stretch.begin + static_cast<Index>(uniform_at(i) * real(stretch.size()));
      vectors_.memory().copy(vectors_[1] + (states[i] - slice.begin), &outputs[i], double_bytes);
    }
    std::vector<double> errors(count + 1);
    make_side_by_side(count, INT32_MAX, [&](Index i) { errors[i] = error_in_row(states[i], outputs[i]); });
    const double worst = std::ranges::max(errors);
    return product_.world().reduced(worst, Reduction::max);
  }

 private:
  double error_in_row(Index state, double output) const {
    const Plan& plan = product_.plan();
    double difference = output;
    double size = 0;
    for_each_in_row(plan.problem, plan.structure.basis, state, [&](Index column, double value) {
      difference -= value * random_entry(input_seed, column);
      size += std::abs(value);
    });
    return std::isfinite(difference) ? std::abs(difference) / std::max(size, 1.0) : HUGE_VAL;
  }

  Product& product_;
  Vectors vectors_;
};

/// Returns the error in the rows of the other parity's product, if it has one.
double search_and_check(Solver& solver, const Context& context) {
  double error = 0;
  solver.search([&](Product& product) {
    const Region region(context.profiler, "check");
    KnownProduct known(product);
    {
      const Region multiplying(context.profiler, "product");
      known.run();
    }
    const Region summing(context.profiler, "rows", Activity::compute);
    error = known.row_error();
  });
  return error;
}

class ProductJob : public Job {
 public:
  ProductJob(const Plan& plan, const Context& context)
      : solver_(plan, context.world, context.profiler, backend_for(plan.target)),
        other_row_error_(search_and_check(solver_, context)),
        known_(solver_.product()) {}

  void run() override { known_.run(); }

  Verification verify() override {
    const std::string method =
        fmt::format("sampled rows of the product, against direct sums{}",
                    solver_.spectrum().levels.empty() ? "" : "; and the states' residuals");
    if (const auto& [residual, failure] = solver_.convergence(); !failure.empty())
      return {method, residual, solver_.plan().choices.tolerance, failure};
    return {method, std::max(other_row_error_, known_.row_error()), row_tolerance};
  }

  Json result() override { return describe_result(solver_, solver_.product()); }

  void write_outputs() override {}

  void revise(Forecast& forecast) const override {
    revise_whole_run(solver_.plan(), solver_.spectrum(), forecast);
  }

 private:
  Solver solver_;
  double other_row_error_;
  KnownProduct known_;
};

}  // namespace

std::unique_ptr<Job> make_job(const Plan& plan, const Context& context) {
  return std::make_unique<ProductJob>(plan, context);
}

}  // namespace roofbeam::ci
