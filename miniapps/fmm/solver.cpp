#include "miniapps/fmm/solver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/errors.hpp"
#include "miniapps/fmm/accuracy/acceptance.hpp"
#include "miniapps/fmm/accuracy/foresight.hpp"
#include "miniapps/fmm/arguments.hpp"

namespace roofbeam::fmm {
namespace {

void require_alike(const Communicator& world, const Plan& plan) {
  std::vector<double> values{plan.aim,
                             plan.period.value_or(0),
                             real(static_cast<Index>(plan.method.m2l)),
                             real(plan.method.order),
                             real(static_cast<Index>(plan.arithmetic)),
                             real(plan.leaf_size),
                             plan.mutual ? 1.0 : 0.0,
                             plan.is_direct ? 1.0 : 0.0,
                             plan.can_be_raised() ? 1.0 : 0.0,
                             plan.asked.checks_gradient ? 1.0 : 0.0};
  std::vector<double> least = values;
  world.all_reduce(values, Reduction::max);
  world.all_reduce(least, Reduction::min);
  if (values != least)
    throw InputError(
        "the ranks' settings differ: each needs the same choices, and the number of points on all ranks");
}

}  // namespace

Solver::Solver(const Plan& plan, const Communicator& world, Profiler& profiler, const Backend& backend)
    : first_(plan),
      world_(world),
      profiler_(profiler),
      operations_(backend()),
      copied_points_{Buffer<double>(operations_->memory()), Buffer<double>(operations_->memory())},
      copied_charges_(operations_->memory()) {
  require_alike(world, plan);
  summation_ = std::make_unique<Summation>(plan, world, profiler, *operations_);
}

void Solver::adopt(const Plan& plan) {
  given_points_.clear();
  summation_->adopt(plan);
}

Strided Solver::copy_of(const Strided& rows, Index width, Buffer<double>& room) {
  operations_->copy_rows(rows, width, room.hold(width * rows.count));
  return {room.data(), rows.count, width};
}

void Solver::expect(Index sources, Index targets, bool is_mutual) {
  given_points_.clear();
  const bool comes_down = raises_.come_down();
  const bool suits = first_.suits(sources, is_mutual);
  if (!suits) first_ = Plan(first_.asked, sources, is_mutual, first_.target);
  first_.is_direct = first_.may_be_direct(std::max(sources, targets));
  if (suits && !comes_down && first_.is_direct == settings().is_direct) return;
  adopt(raises_.is_raised() ? first_.as_accurate_as(settings()) : first_);
}

void Solver::build(const Strided& points) { copy_and_build(std::array{points}); }
void Solver::build(const Strided& sources, const Strided& targets) {
  copy_and_build(std::array{sources, targets});
}

void Solver::copy_and_build(std::span<const Strided> points) {
  given_points_.clear();
  if (raises_.come_down()) adopt(first_);
  std::vector<Strided> copies;
  world_.agree([&] {
    if (settings().mutual != (points.size() == 1))
      throw InputError(settings().mutual
                           ? "targets were given, but the settings say that the sources are the targets"
                           : "no targets were given, but the settings say that they are not the sources");
    for (std::size_t set = 0; set < points.size(); ++set) {
      require_rows(points[set], 3, set == source_set ? "sources" : "targets");
      copies.push_back(copy_of(points[set], 3, copied_points_[set]));
    }
  });
  summation_->expect_similar_points();
  build_in_place(copies);
}

void Solver::build_in_place(std::span<const Strided> points) {
  given_points_.clear();
  checked_.clear();
  with_standing_team(profiler_.threads(), [&] { summation_->build(points); });
  given_points_.assign(points.begin(), points.end());
}

Index Solver::count(Set set) const {
  if (!has_tree()) return 0;
  return (set == source_set ? given_points_.front() : given_points_.back()).count;
}

bool Solver::can_foresee(Index own_sources) const {
  return checks_ == 0 && !raises_.is_raised() &&
         is_worth_foresight(settings(), world_.reduced(own_sources, Reduction::sum));
}

void Solver::foresee(const Strided& charges) {
  if (!can_foresee(count(source_set))) return;
  Strided copy;
  world_.agree([&] { copy = copy_charges(charges); });
  const std::vector<Strided> points = given_points_;
  if (foresee_in_place(points.front(), copy)) build_in_place(points);
}

bool Solver::foresee_in_place(const Strided& sources, const Strided& charges) {
  if (!can_foresee(sources.count)) return false;
  const std::optional<Plan> foreseen = [&] {
    const Region region(profiler_, "foresight");
    return foreseen_plan(world_, operations_, settings(), sources, charges);
  }();
  if (!foreseen) return false;
  raises_.note_foresight();
  adopt(*foreseen);
  return true;
}

void Solver::evaluate(const Strided& charges, std::span<double> results) {
  foresee(charges);
  sum(charges, results);
  settle();
  if (!has_passed_) throw RunError(failure());
}

Strided Solver::copy_charges(const Strided& charges) {
  if (!has_tree()) throw InputError("there is no tree to evaluate on: build one first");
  require_charges(charges, count(source_set));
  settling_.reset();  // In case a raised sum has thrown.
  return copy_of(charges, 1, copied_charges_);
}

void Solver::sum(const Strided& charges, std::span<double> results) {
  Strided copy;
  world_.agree([&] {
    copy = copy_charges(charges);
    require_results(std::ssize(results), count(target_set));
  });
  sum_in_place(copy, Results::in_rows(results));
}

void Solver::sum(const Strided& charges, std::span<double> potential, std::span<double> gradient) {
  Strided copy;
  world_.agree([&] {
    copy = copy_charges(charges);
    require_results(potential, gradient, count(target_set));
  });
  sum_in_place(copy, {.potential = potential.data(),
                      .gradient = gradient.data(),
                      .count = count(target_set),
                      .wanted = agree_on_wanted({!potential.empty(), !gradient.empty()})});
}

/// A rank without targets has no say.
Wanted Solver::agree_on_wanted(Wanted mine) const {
  std::array<Index, 4> said{};  // Yes to each kind, and then no to each.
  for (int kind = 0; kind < 2 && count(target_set) > 0; ++kind) said[mine[kind] ? kind : 2 + kind] = 1;
  world_.all_reduce(said, Reduction::max);
  for (int kind = 0; kind < 2; ++kind) {
    if (said[kind] > 0 && said[2 + kind] > 0)
      throw InputError(
          fmt::format("some ranks ask for the {}, and others with targets do not", kind_names[kind]));
  }
  return {said[2] == 0, said[3] == 0};
}

void Solver::sum_in_place(const Strided& charges, const Results& results) {
  with_standing_team(profiler_.threads(), [&] { summation_->evaluate(charges, results); });
  charges_ = charges;
  results_ = results;
}

bool Solver::check_and_raise() {
  const double tolerance = settings().asked.tolerance;
  // Nothing of it is left if the check throws.
  Settling settling =
      std::exchange(settling_, std::nullopt)
          .value_or(Settling{.is_in_a_loop = checks_ > 0, .has_raised = checks_ == 0 && raises_.is_raised()});
  with_standing_team(profiler_.threads(), [&] { has_passed_ = check_results(settling); });
  if (settling.has_raised) {
    raises_.note_raised_error(errors_.bound());
  } else if (settling.checks > 0) {
    raises_.note_check(has_passed_ && were_easy(first_, settings(), errors_), errors_.bound());
  }
  if (has_passed_ || !settings().can_be_raised() || std::isinf(errors_.bound()) ||
      errors_.rounding > tolerance)
    return false;
  raises_.note_raise();
  const Plan raised =
      settings().raised(std::max(settling.least_gain, margin_of_a_raise * errors_.bound() / tolerance));
  profiler_.report_progress([&] {
    return fmt::format("the error is {:.2g} at order {}; going on to order {} in {} precision",
                       errors_.bound(), settings().method.order, raised.method.order,
                       raised.is_single() ? "single" : "double");
  });
  adopt(raised);
  // The error is not monotone in the order, so a raise without gain only calls for a larger one.
  settling.least_gain *= 4;
  settling.has_raised = true;
  settling_ = settling;
  return true;
}

void Solver::settle() {
  const std::vector<Strided> points = given_points_;
  while (check_and_raise()) {
    build_in_place(points);
    sum_in_place(charges_, results_);
  }
}

bool Solver::check_results(Settling& settling) {
  const Region region(profiler_, "check");
  const ConstResults results = results_.read_only();
  const ChargeProfile profile(world_, *operations_, charges_, results, summation_->translated(),
                              summation_->counts().m2l);
  if (const auto vouching = checked_.vouching_for(profile, settings().asked.tolerance)) {
    errors_ = *vouching;
    return true;
  }

  const Index sources = world_.reduced(count(source_set), Reduction::sum);
  // In a loop over time steps, one raise costs less than a large sample of many sources in each.
  const bool rather_raises = settling.is_in_a_loop && sources > 200'000;
  TargetSampling sampling{.size = checks_ == 0 ? first_sample_size(settings(), sources) : smallest_sample,
                          .guides = {results},
                          .wanted = results.wanted,
                          .charges = charges_,
                          .has_merged_images = true};
  if (!settings().is_direct && world_.reduced(count(target_set), Reduction::sum) > sampling.size)
    sampling.guides.push_back(summation_->likely_errors(results.wanted));
  Verdict verdict = Verdict::in_doubt;
  for (; verdict == Verdict::in_doubt; sampling.size = std::min(4 * sampling.size, largest_sample)) {
    profiler_.report_progress([&] { return fmt::format("checking at about {} targets", sampling.size); });
    sampling.earlier = settling.checks++ > 0 ? check_.get() : nullptr;
    check_ = std::make_unique<DirectCheck>(world_, operations_, settings(), summation_->points(source_set),
                                           summation_->points(target_set), sampling);
    ++checks_;
    errors_ = check_->errors(results);
    const bool is_last = check_->is_complete() || sampling.size == largest_sample;
    verdict = judge(settings(), *check_, errors_, is_last, rather_raises);
  }
  if (verdict == Verdict::passed) checked_.add(profile, errors_);
  return verdict == Verdict::passed;
}

const DirectCheck& Solver::check() const {
  if (!check_) throw InputError("no result has been checked yet: evaluate first");
  return *check_;
}

std::string Solver::failure() const {
  if (has_passed_) return "";
  if (std::isinf(errors_.bound())) return "the result overflows";
  return fmt::format("the error is {:.2g} at order {}, above the tolerance {:g}", errors_.bound(),
                     settings().method.order, settings().asked.tolerance);
}

}  // namespace roofbeam::fmm
