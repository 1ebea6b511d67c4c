#include "miniapps/fmm/app/outside.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"
#include "common/record/serial_pass.hpp"
#include "miniapps/fmm/accuracy/acceptance.hpp"
#include "miniapps/fmm/accuracy/foresight.hpp"
#include "miniapps/fmm/model/thread_use.hpp"
#include "miniapps/fmm/plan/ewald_split.hpp"
#include "miniapps/fmm/plan/operators/compression.hpp"

namespace roofbeam::fmm {
namespace {

using models::OutsideModel;
using models::RunPart;

void set_flops(models::RegionModel& model, double on_each_rank, Index ranks) {
  constexpr double most_counted = 2e18;
  model.busiest.flops = std::llround(std::min(most_counted, on_each_rank));
  model.total.flops = std::llround(std::min(most_counted, on_each_rank * real(ranks)));
}

/// The ranks of a node and their threads share a few tasks, which follow a fit on the surface. Most products
/// are by parity, on an eighth of the terms and of the equivalent charges.
OutsideModel model_operators(const Plan& plan, const Resources& resources) {
  const ExpansionMethod& method = plan.method;
  const double terms = real(method.terms());
  const double charges = real(method.equivalent_charges());
  double flops = terms * terms * (charges + terms) / 4;
  double own_steps = 6 * terms * charges;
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
  if (method.m2l == M2l::fft) own_steps += 8 * real(offset_count * method.padded_grid());
  // The far images take a look-up for each pair of equivalent charges, and an Ewald sum for each distance.
  if (plan.period) shared_steps += 11 * charges * charges + 8 * terms * terms;
  const Index tasks =
      operators_beside_m2l + (method.m2l == M2l::compressed ? std::ssize(computed_offsets()) : 0);
  const Index own_tasks = ceil_div(tasks, std::min(resources.ranks, plan.target.sharing_ranks()));
  const double own_share = real(own_tasks) / real(tasks);
  OutsideModel model =
      threaded_pass(RunPart::set_up, "set_up/operators", own_steps + own_share * shared_steps);
  set_flops(model.region, own_share * flops, resources.ranks);
  // The fit takes about as long as the dearest task, and that as long as two usual ones.
  const int threads = resources.threads;
  TeamPasses(threads)
      .add(1, 1)
      .add(1, std::min(threads, 5), 2)
      .add(real(own_tasks), threads_worth_waking(own_tasks, 2, threads))
      .write_to(model.region);
  if (method.m2l != M2l::compressed)
    model.region.fitted_as = "set_up/operators for " + name_of(method.m2l, m2l_names);
  return model;
}

/// A series for each near pair and a spline for each source. Then the mesh is transformed.
double ewald_flops(double aim, Index all_sources, double sources, double sample) {
  const EwaldSplit split(ewald_accuracy_for(aim, all_sources), sources, sample);
  const double near_pairs = sources * sample * (split.cutoff < 0.5 ? 1.0 / 7 : 1);
  const double waves = real(split.waves());
  return near_pairs * (70 + 4 * real(std::ssize(split.smeared_series()))) +
         sources * 4 * cubed(real(split.spline_points)) + 3 * waves * cubed(real(split.mesh_side())) +
         4 * sample * cubed(waves);
}

/// Its steps, in so many plain passes over the points.
TeamPasses plain_passes(const models::RegionModel& model, double points, Index passes, int threads) {
  return TeamPasses(threads).add(real(model.steps), team_for_points(std::llround(points), threads), passes);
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
            plan.period ? ewald_flops(aim, request.likely_sources(), sources, sample)
                        : flops_of_a_pair * sample * sources,
            resources.ranks);
  const int threads = resources.threads;
  const Index own = std::llround(sources);
  const Index targets = std::llround(sample);
  const double pairs = real(model.busiest.flops) / flops_of_a_pair;
  TeamPasses passes = plain_passes(model, sources, 12, threads);
  if (plan.period) {
    passes.add(pairs, ewald_tasks(own, targets, threads)).add(1e6, std::min(threads, 4), 6);
  } else {
    passes.add(pairs, threads_worth_waking(own, direct_sources_worth_a_thread(targets), threads), 2);
  }
  passes.write_to(model);
}

/// Two passes over the charges show that random ones, as the built-in particles have, need no sample. Any
/// others are taken to need it.
OutsideModel model_foresight(const Request& request, const Plan& plan, const Resources& resources) {
  const double sources = real(request.likely_sources()) / real(resources.ranks);
  OutsideModel model =
      threaded_pass(RunPart::set_up, "set_up/foresight", (request.is_built_in() ? 2 : 6) * sources);
  plain_passes(model.region, sources, 2, resources.threads).write_to(model.region);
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
    outside.push_back(threaded_pass(RunPart::set_up, "set_up/problem", 10 * points));
    plain_passes(outside.back().region, points, 3, resources.threads).write_to(outside.back().region);
  }
  if (!plan.is_direct) outside.push_back(model_operators(plan, resources));
  if (is_worth_foresight(plan, request.likely_sources()))
    outside.push_back(model_foresight(request, plan, resources));
  outside.push_back(model_check(request, plan, resources));
  return outside;
}

}  // namespace roofbeam::fmm
