#include "miniapps/fmm/summation.hpp"

#include <fmt/format.h>

#include "common/base/errors.hpp"
#include "common/parallel/node_memory.hpp"
#include "miniapps/fmm/accuracy/likely_errors.hpp"
#include "miniapps/fmm/arguments.hpp"
#include "miniapps/fmm/periodic_images.hpp"
#include "miniapps/fmm/plan/tree/root.hpp"

namespace roofbeam::fmm {

Summation::Summation(const Plan& plan, const Communicator& world, Profiler& profiler, Operations& operations)
    : plan_(plan),
      world_(world),
      profiler_(profiler),
      operations_(operations),
      records_{Records(operations.memory()), Records(operations.memory())},
      migrations_{Migration(world, profiler, operations), Migration(world, profiler, operations)},
      partitioner_(plan, world.size(), world.rank(), profiler, operations),
      source_courier_(world, profiler, operations, Cargo::sources, "p2p_halo"),
      multipole_courier_(world, profiler, operations, Cargo::expansions, "m2l_halo"),
      global_courier_(world, profiler, operations, Cargo::expansions, "global_tree") {
  provide_operators();
}

void Summation::adopt(const Plan& plan) {
  plan_ = plan;
  partitioner_.forget_splitters();
  provide_operators();
}

void Summation::provide_operators() {
  if (plan_.is_direct || (of_operators_ && plan_.shares_operators_with(*of_operators_))) return;
  const Region region(profiler_, "operators");
  of_operators_.reset();
  const TableMaker make_table = [&](Index bytes, const FillPart& fill) {
    return make_node_table(world_, bytes, fill);
  };
  world_.agree([&] { operations_.compute_operators(plan_, make_table); });
  of_operators_ = plan_;
  return_freed_memory();
}

void Summation::build(std::span<const Strided> given) {
  provide_operators();  // In case memory ran out while they were computed.
  const Region whole(profiler_, "tree");
  const std::span sets = std::span(records_).first(given.size());
  plant(given);
  RealPeers peers(world_, migrations_);
  partitioner_.partition(plan_, tree_, sets, peers);
  operations_.sort(computing("sort"), plan_, tree_, sets, plan_.leaf_size, {});
  find_neighbours();
  if (world_.size() > 1) {
    partitioner_.learn_outlines(plan_, tree_, peers);
    tree_.nodes.shrink_to_fit();  // A stage may have had more boxes than the rank keeps.
    find_neighbours();
  }
  operations_.make_lists(computing("lists"), plan_, tree_);
  {
    const Region region(profiler_, world_.size() > 1 ? "halo_plan" : "lists", Activity::wait);
    halo_ = plan_halo(world_, tree_, sets.front().count, plan_.method.terms());
  }
  operations_.arrange(computing("sort"), plan_, tree_, sets);
}

void Summation::plant(std::span<const Strided> given) {
  const Region region = computing("root");
  summed_points_ = {given.front(), given.back()};
  const std::span points = std::span(summed_points_).first(given.size());
  const Extent extent = plant_over(points, region);
  if (!plan_.period) return;
  merged_ = merge_images(world_, operations_, points, *plan_.period, extent);
  summed_points_[target_set] = points.back();
  if (!merged_.empty()) plant_over(points, region);
}

Extent Summation::plant_over(std::span<const Strided> points, const Region& region) {
  Extent extent;
  for (std::size_t set = 0; set < points.size(); ++set)
    extent.include(operations_.fill_records(region, points[set], plan_.period, records_[set]));
  extent = valid_extent(world_, extent);
  std::array count{points.front().count, points.back().count};
  world_.all_reduce(count, Reduction::sum);
  plant_root(tree_, extent, count, plan_);
  return extent;
}

void Summation::find_neighbours() {
  const Region region = computing("lists");
  tree_.by_level = tree_.levels();
  operations_.find_neighbours(region, tree_, tree_.by_level, tree_.neighbours);
}

void Summation::evaluate(const Strided& charges, const Results& results) {
  const Region whole(profiler_, "evaluate");
  take_charges(charges);
  if (plan_.is_direct) {
    sum_directly();
  } else {
    sum_with_expansions();
  }
  give_results(unit_, results);
}

void Summation::sum_directly() {
  source_courier_.carry(halo_.sources);
  counts_ = {.pairs = operations_.p2p(computing("p2p"), [](double /*done*/) {})};
}

void Summation::sum_with_expansions() {
  // Sources travel during the upward pass, and multipoles during P2P.
  source_courier_.start(halo_.sources);
  upward_pass();
  multipole_courier_.start(halo_.multipoles);
  source_courier_.finish(halo_.sources);
  if (plan_.period) add_background();
  counts_.pairs = operations_.p2p(computing("p2p"), [&](double done) {
    multipole_courier_.progress();
    report("near", done);
  });
  multipole_courier_.finish(halo_.multipoles);

  operations_.m2p(computing("m2p"));
  operations_.convert_multipoles(computing("m2l"));
  counts_.m2l = operations_.m2l(computing("m2l"), [&](double done) { report("far", done); });
  operations_.p2l(computing("p2l"));
  downward_pass();
}

void Summation::report(std::string_view field, double done) const {
  profiler_.report_progress([&] {
    return fmt::format("order {}: {:.0f}% of the {} field", plan_.method.order, 100 * done, field);
  });
}

/// In the unit of charge, the largest is near 1. That keeps floats in range.
void Summation::take_charges(const Strided& charges) {
  const Strided arrived = world_.size() > 1 ? migrations_[source_set].forward(charges) : charges;
  const Region region(profiler_, "reorder", Activity::pack);
  const double largest = world_.reduced(operations_.take_charges(region, arrived), Reduction::max);
  if (largest > largest_magnitude)
    throw InputError(fmt::format("a charge is not a number, or beyond {:g}", largest_magnitude));
  unit_ = largest > 0 ? std::ldexp(1.0, std::ilogb(largest)) : 1;
  operations_.begin_sums(region, unit_, records_[0].sorted);
}

void Summation::add_background() {
  const Region region = computing("background");
  Moments moments = operations_.moments(region);
  world_.all_reduce(moments, Reduction::sum);
  operations_.add_background(region, moments);
}

void Summation::upward_pass() {
  const Index levels = std::ssize(tree_.by_level);
  operations_.p2m(computing("p2m"));
  for (Index level = levels - 1; level >= 0; --level) {
    global_courier_.carry(halo_.upward[level]);
    if (level + 1 < levels || !halo_.upward[level].empty()) operations_.m2m(computing("m2m"), level);
  }
}

void Summation::downward_pass() {
  const Index levels = std::ssize(tree_.by_level);
  for (Index level = 0; level < levels; ++level) {
    global_courier_.carry(halo_.downward[level]);
    if (level + 1 < levels) operations_.l2l(computing("l2l"), level);
  }
  operations_.l2p(computing("l2p"));
}

void Summation::give_results(double unit, const Results& results) {
  if (world_.size() == 1) {
    operations_.give_results(Region(profiler_, "reorder", Activity::pack), unit, results);
    return;
  }
  Migration& migration = migration_of_targets();
  double* owned = as_doubles(records_[0].spare, 4 * migration.most_points());
  operations_.give_results(Region(profiler_, "reorder", Activity::pack), unit,
                           Results::in_rows({owned, owned + 4 * owned_targets()}));
  migration.back(owned, as_doubles(records_[0].sorted, 4 * migration.most_points()), results);
}

Norms Summation::translated() {
  if (plan_.is_direct) return {};
  translated_ = operations_.translated_strengths();
  const Norms norms = translated_norms(world_, tree_, translated_);
  return {norms[0] * unit_, norms[1] * unit_};
}

ConstResults Summation::likely_errors(Wanted wanted) {
  const Region region(profiler_, "likely_errors");
  operations_.begin_sums(region, 1, records_[0].sorted);
  guess_likely_errors(world_, operations_, tree_, halo_, translated_, region);
  const Index given = 4 * summed_points_[target_set].count;
  const std::span rows(
      as_doubles(records_[0].spare, std::max(given, 4 * migration_of_targets().most_points())), given);
  give_results(1, Results::in_rows(rows));
  return ConstResults::in_rows(rows, wanted);
}

}  // namespace roofbeam::fmm
