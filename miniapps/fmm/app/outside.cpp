#include "miniapps/fmm/app/outside.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"
#include "common/record/serial_pass.hpp"
#include "miniapps/fmm/accuracy/acceptance.hpp"
#include "miniapps/fmm/accuracy/foresight.hpp"
#include "miniapps/fmm/plan/ewald_split.hpp"

namespace roofbeam::fmm {
namespace {

using models::OutsideModel;
using models::RunPart;

void set_flops(models::RegionModel& model, double on_each_rank, Index ranks) {
  constexpr double most_counted = 2e18;
  model.busiest.flops = std::llround(std::min(most_counted, on_each_rank));
  model.total.flops = std::llround(std::min(most_counted, on_each_rank * real(ranks)));
}

/// Every rank computes all of them. Its threads share M2L's, and the others are two tasks. Most products are
/// by parity, on an eighth of the terms and of the equivalent charges.
OutsideModel model_operators(const Plan& plan, const Resources& resources) {
  const ExpansionMethod& method = plan.method;
  const double terms = real(method.terms());
  const double charges = real(method.equivalent_charges());
  double flops = terms * terms * (charges + terms) / 4 * resources.threads;
  double serial_steps = 6 * terms * charges;
  double shared_steps = 0;
  for (int index = 0; index < offset_count && method.m2l == M2l::compressed; ++index) {
    const BoxOffset offset = offset_at(index);
    if (!is_well_separated(offset) || std::ranges::min(offset) < 0) continue;
    const double kept = real(method.compression(offset).terms);
    const double rank = real(method.compression(offset).rank);
    shared_steps += 10 * kept * rank;
    if (!std::ranges::is_sorted(offset)) continue;  // The others are permutations of these.
    const double pairs_of_parities = 4 + (32 >> std::ranges::count(offset, 0));
    flops += 20 * charges * charges + pairs_of_parities * kept * charges * (charges + kept) / 256 +
             rank * kept * (6.5 * kept + 8 * rank);
    shared_steps += 3 * kept * kept;
  }
  // The Green's function on the padded grid and its transform, for every offset.
  if (method.m2l == M2l::fft) serial_steps += 8 * real(offset_count * method.padded_grid());
  // The far images take a look-up for each pair of equivalent charges, and an Ewald sum for each distance.
  if (plan.period) {
    serial_steps += charges * charges + 8 * terms * terms;
    shared_steps += 10 * charges * charges;
  }
  OutsideModel model = threaded_pass(RunPart::set_up, "set_up/operators", serial_steps + shared_steps);
  constexpr double flops_in_a_step = 20;
  const double all_steps = serial_steps + shared_steps + flops / flops_in_a_step;
  model.region.thread_use = all_steps / (all_steps + (resources.threads - 1) * serial_steps);
  set_flops(model.region, flops, resources.ranks);
  if (method.m2l != M2l::compressed)
    model.region.fitted_as = "set_up/operators for " + name_of(method.m2l, m2l_names);
  return model;
}

/// A series for each near pair and a spline for each source. Each thread then transforms its own mesh.
double ewald_flops(double aim, Index all_sources, double sources, double sample, int threads) {
  const EwaldSplit split(ewald_accuracy_for(aim, all_sources), sources / threads, sample);
  const double near_pairs = sources * sample * (split.cutoff < 0.5 ? 1.0 / 7 : 1);
  const double waves = real(split.waves());
  return near_pairs * (70 + 4 * real(std::ssize(split.smeared_series()))) +
         sources * 4 * cubed(real(split.spline_points)) +
         threads * 3 * waves * cubed(real(split.mesh_side())) + 4 * sample * cubed(waves);
}

/// Adds the direct sum at a sample of the targets, or Ewald's with this aim.
void add_sample(models::RegionModel& model, const Request& request, const Plan& plan, double aim,
                double sample, const Resources& resources) {
  const double sources = real(request.likely_sources()) / real(resources.ranks);
  constexpr double flops_of_a_pair = 45;
  model.patterns.push_back({models::Traffic::allreduce, 4, 4 * sample * double_bytes,
                            models::groups_of(resources.ranks, 1, resources.ranks)});
  if (plan.period) model.fitted_as = model.path + " in a periodic box";
  set_flops(model,
            plan.period ? ewald_flops(aim, request.likely_sources(), sources, sample, resources.threads)
                        : flops_of_a_pair * sample * sources,
            resources.ranks);
}

/// Two passes over the charges show that random ones, as the built-in particles have, need no sample. Any
/// others are taken to need it.
OutsideModel model_foresight(const Request& request, const Plan& plan, const Resources& resources) {
  const double sources = real(request.likely_sources()) / real(resources.ranks);
  OutsideModel model =
      threaded_pass(RunPart::set_up, "set_up/foresight", (request.is_built_in() ? 2 : 6) * sources);
  if (!request.is_built_in())
    add_sample(model.region, request, plan, foresight_aim, foresight_sample, resources);
  return model;
}

/// At the first sample, which a result that meets its tolerance passes.
OutsideModel model_check(const Request& request, const Plan& plan, const Resources& resources) {
  const double points = real(request.likely_sources() + request.likely_targets()) / real(resources.ranks);
  const Index sample = std::min(request.likely_targets(), first_sample_size(plan, request.likely_sources()));
  OutsideModel model = threaded_pass(RunPart::checking, "accuracy/check", 10 * points);
  add_sample(model.region, request, plan, plan.aim, real(sample), resources);
  return model;
}

}  // namespace

std::vector<OutsideModel> model_outside_job(const Request& request, const Plan& plan,
                                            const Resources& resources) {
  std::vector<OutsideModel> outside;
  if (!request.reads_files()) {
    const double points = real(request.likely_sources()) / real(resources.ranks);
    outside.push_back(serial_pass(RunPart::set_up, "set_up/problem", 10 * points, resources));
  }
  if (!plan.is_direct) outside.push_back(model_operators(plan, resources));
  if (is_worth_foresight(plan, request.likely_sources()))
    outside.push_back(model_foresight(request, plan, resources));
  outside.push_back(model_check(request, plan, resources));
  return outside;
}

}  // namespace roofbeam::fmm
