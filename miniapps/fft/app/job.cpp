#include "miniapps/fft/app/job.hpp"

#include "common/io/npy_field.hpp"
#include "common/measure/transfers.hpp"
#include "common/poisson/built_in.hpp"
#include "common/poisson/right_hand_side.hpp"
#include "miniapps/fft/app/verify.hpp"
#include "miniapps/fft/solver.hpp"

namespace roofbeam::fft {
namespace {

class SolveJob : public Job {
 public:
  SolveJob(const Request& request, const Plan& plan, const Context& context)
      : field_(request.field),
        world_(context.world),
        profiler_(context.profiler),
        solver_(plan, world_, context.profiler, backend_for(plan.target()), request.solver.wisdom),
        box_(request.axis_order().for_field(solver_.box())) {
    world_.agree([&] {
      f_ = solver_.make_field();
      u_ = solver_.make_field();
      f_on_host_ = std::make_unique<HostValues>(profiler_, solver_.memory(), whole(f_));
      u_on_host_ = std::make_unique<HostValues>(profiler_, solver_.memory(), whole(u_));
    });
    if (field_.rhs().empty()) {
      const Region region(context.profiler, "problem");
      built_in_.emplace(field_.example(), field_.problem(), plan.op(), box_).fill(f());
    } else {
      const Region region(context.profiler, "read");
      mean_ = poisson::read_right_hand_side(world_, field_, box_, f());
    }
    f_on_host_->store();
  }

  void run() override { solver_.solve_unchecked(whole(f_), whole(u_)); }

  Verification verify() override {
    constexpr double tolerance = 1e-11;
    u_on_host_->fetch();
    const double error = sampled_mode_error(world_, profiler_, solver_.plan().problem(), solver_.plan().op(),
                                            solver_.box(), f(), u());
    if (built_in_) built_in_error_ = built_in_->error(world_, u());
    if (std::isinf(error))
      return {"sampled modes", error, tolerance, "the solution overflows; scale f or the box"};
    if (!built_in_ || field_.example() != poisson::Example::modes)
      return {"sampled modes against direct sums", error, tolerance};
    return {"the exact solution, and sampled modes", std::max(error, built_in_error_), tolerance};
  }

  Json result() override {
    Json result = poisson::describe_solution(world_, u(), mean_);
    if (built_in_) result["error"] = built_in_error_;
    return result;
  }

  void write_outputs() override {
    if (!field_.output().empty()) write_box(world_, field_.output(), field_.file_shape(), box_, u());
  }

 private:
  std::span<double> whole(const Buffer<double>& field) const { return field.part({0, volume(box_)}); }
  std::span<double> f() const { return f_on_host_->span(); }
  std::span<double> u() const { return u_on_host_->span(); }

  const poisson::FieldOptions& field_;
  const Communicator& world_;
  Profiler& profiler_;
  Solver solver_;
  Box box_;  ///< The solver's, in the field's axes.
  Buffer<double> f_;
  Buffer<double> u_;
  std::unique_ptr<HostValues> f_on_host_;
  std::unique_ptr<HostValues> u_on_host_;
  std::optional<poisson::BuiltInProblem> built_in_;
  double built_in_error_ = 0;
  double mean_ = 0;
};

}  // namespace

std::unique_ptr<Job> make_job(const Request& request, const Plan& plan, const Context& context) {
  return std::make_unique<SolveJob>(request, plan, context);
}

}  // namespace roofbeam::fft
