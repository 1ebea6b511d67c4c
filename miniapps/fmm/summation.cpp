#include "miniapps/fmm/summation.hpp"

#include <fmt/format.h>

#include "common/base/errors.hpp"
#include "miniapps/fmm/accuracy/likely_errors.hpp"
#include "miniapps/fmm/background.hpp"
#include "miniapps/fmm/exchange/outline.hpp"
#include "miniapps/fmm/near_field.hpp"
#include "miniapps/fmm/periodic_images.hpp"
#include "miniapps/fmm/tree/census.hpp"
#include "miniapps/fmm/tree/partition.hpp"

namespace roofbeam::fmm {
namespace {

/// Once the tree is built, the sort's buffers serve for the sums and the results.
double* as_doubles(Buffer<Record>& buffer, Index count) {
  return reinterpret_cast<double*>(buffer.hold(ceil_div(count * double_bytes, sizeof(Record))));
}

auto packing(const FarField& far) {
  return [&far](int node, std::span<double> values) {
    std::copy_n(far.expansion(node), values.size(), values.begin());
  };
}

auto unpacking(const FarField& far) {
  return [&far](int node, std::span<const double> values) { std::ranges::copy(values, far.expansion(node)); };
}

}  // namespace

Summation::Summation(const Settings& settings, const Communicator& world, Profiler& profiler,
                     const Kernels& kernels)
    : settings_(settings),
      world_(world),
      profiler_(profiler),
      kernels_(kernels),
      over_ranks_{[&world](std::span<Index> values) { world.all_reduce(values, Reduction::sum); },
                  [&world](std::span<double> values) { world.all_reduce(values, Reduction::max); }},
      migrations_{Migration(world, profiler), Migration(world, profiler)},
      store_(tree_),
      far_(settings, kernels, tree_, store_, profiler),
      source_courier_(world, profiler, "p2p_halo"),
      multipole_courier_(world, profiler, "m2l_halo"),
      global_courier_(world, profiler, "global_tree") {}

void Summation::build(std::span<const Strided> given) {
  const Region whole(profiler_, "tree");
  const std::span sets = std::span(records_).first(given.size());
  plant(given, sets);
  if (world_.size() > 1) partition(sets);
  const int global_nodes = to_int(tree_.nodes.size());
  sorter_.grow(tree_, sets, settings_.leaf_size, {}, Region(profiler_, "sort", Activity::compute));
  find_neighbours();
  if (world_.size() > 1) {
    {
      const Region region(profiler_, "halo_plan", Activity::wait);
      exchange_outlines(world_, tree_, levels_, neighbours_, global_nodes);
    }
    find_neighbours();
  }
  lists_.build(tree_, neighbours_, settings_.mutual, settings_.direct_limit,
               Region(profiler_, "lists", Activity::compute));
  {
    const Region region(profiler_, world_.size() > 1 ? "halo_plan" : "lists", Activity::wait);
    halo_ = plan_halo(world_, tree_, levels_, neighbours_, lists_, sets.front().count, far_.terms());
  }
  store_.take_points(sets, halo_.all_sources, lists_.leaves(), Region(profiler_, "sort", Activity::compute));
  far_.hold(halo_);
}

void Summation::plant(std::span<const Strided> given, std::span<Records> sets) {
  const Region region(profiler_, "root", Activity::compute);
  summed_points_ = {given.front(), given.back()};
  const Extent extent = plant_root(tree_, given, sets, settings_, over_ranks_, region);
  if (!settings_.period) return;
  merged_ = merge_images(world_, given, *settings_.period, extent);
  if (merged_.empty()) return;
  summed_points_ = {Strided{merged_.front().data(), given.front().count, 3},
                    Strided{merged_.back().data(), given.back().count, 3}};
  plant_root(tree_, std::span(summed_points_).first(given.size()), sets, settings_, over_ranks_, region);
}

void Summation::partition(std::span<Records> sets) {
  {
    const Region region(profiler_, "partition", Activity::compute);
    grow_blocks(tree_, world_.size(), settings_.leaf_size,
                [&](Index limit) { sorter_.grow(tree_, sets, limit, over_ranks_, region); });
    Neighbours of_all_blocks;
    of_all_blocks.find(tree_, tree_.levels(), region);
    deal_blocks(tree_, of_all_blocks, settings_, world_.size());
    tree_.rank = world_.rank();
  }
  for (std::size_t set = 0; set < sets.size(); ++set)
    migrations_[set].move(tree_, static_cast<Set>(set), sets[set]);
}

void Summation::find_neighbours() {
  const Region region(profiler_, "lists", Activity::compute);
  levels_ = tree_.levels();
  neighbours_.find(tree_, levels_, region);
}

void Summation::evaluate(const Strided& charges, const Results& results) {
  const Region whole(profiler_, "evaluate");
  take_charges(charges);

  // Sources travel during the upward pass, and multipoles during P2P.
  source_courier_.start(halo_.sources,
                        [&](int node, std::span<double> values) { store_.pack(tree_.nodes[node], values); });
  upward_pass();
  multipole_courier_.start(halo_.multipoles, packing(far_));
  source_courier_.finish(halo_.sources, [&](int node, std::span<const double> values) {
    store_.unpack(tree_.nodes[node], values);
  });
  if (settings_.period)
    add_background(world_, store_, *settings_.period, Region(profiler_, "background", Activity::compute));
  counts_.pairs =
      sum_near_field(tree_, lists_.p2p(), store_, settings_, kernels_,
                     Region(profiler_, "p2p", Activity::compute), [&] { multipole_courier_.progress(); });
  multipole_courier_.finish(halo_.multipoles, unpacking(far_));

  far_.m2p(lists_.m2p());
  counts_.m2l = far_.m2l(halo_, neighbours_);
  far_.p2l(lists_.p2l());
  downward_pass();
  give_results(unit_, results);
}

/// In the unit of charge, the largest is near 1. That keeps floats in range.
void Summation::take_charges(const Strided& charges) {
  const Strided arrived = world_.size() > 1 ? migrations_[source_set].forward(charges) : charges;
  const Region region(profiler_, "reorder", Activity::pack);
  const double largest = world_.reduced(store_.take_charges(arrived, region), Reduction::max);
  if (largest > largest_magnitude)
    throw InputError(fmt::format("a charge is not a number, or beyond {:g}", largest_magnitude));
  unit_ = largest > 0 ? std::ldexp(1.0, std::ilogb(largest)) : 1;
  store_.begin_sums(unit_, as_doubles(records_[0].sorted, store_.room_for_sums()), region);
}

void Summation::upward_pass() {
  far_.p2m(lists_.leaves());
  for (Index level = std::ssize(levels_) - 1; level >= 0; --level) {
    global_courier_.start(halo_.upward[level], packing(far_));
    global_courier_.finish(halo_.upward[level], unpacking(far_));
    if (level + 1 < std::ssize(levels_)) far_.m2m(levels_[level]);
  }
}

void Summation::downward_pass() {
  for (Index level = 0; level < std::ssize(levels_); ++level) {
    global_courier_.start(halo_.downward[level], packing(far_));
    global_courier_.finish(halo_.downward[level], unpacking(far_));
    if (level + 1 < std::ssize(levels_)) far_.l2l(levels_[level]);
  }
  far_.l2p(lists_.leaves());
}

void Summation::give_results(double unit, const Results& results) {
  if (world_.size() == 1) {
    store_.give_results(unit, results, Region(profiler_, "reorder", Activity::pack));
    return;
  }
  double* arrived = as_doubles(records_[0].spare, 4 * store_.count(target_set));
  store_.give_results(unit,
                      Results::in_rows({arrived, static_cast<std::size_t>(4 * store_.count(target_set))}),
                      Region(profiler_, "reorder", Activity::pack));
  migrations_[settings_.mutual ? source_set : target_set].back(
      arrived, as_doubles(records_[0].sorted, 4 * results.count), results);
}

Norms Summation::translated() {
  translated_ = translated_strengths(tree_, neighbours_, far_);
  const Norms norms = translated_norms(world_, tree_, translated_);
  return {norms[0] * unit_, norms[1] * unit_};
}

ConstResults Summation::likely_errors(Wanted wanted) {
  const Region region(profiler_, "likely_errors");
  store_.begin_sums(1, as_doubles(records_[0].sorted, store_.room_for_sums()), region);
  place_likely_errors(world_, tree_, lists_, store_, far_, translated_, region);
  const Index given = 4 * summed_points_[target_set].count;
  const std::span rows(as_doubles(records_[0].spare, std::max(given, 4 * store_.count(target_set))), given);
  give_results(1, Results::in_rows(rows));
  return ConstResults::in_rows(rows, wanted);
}

models::FmmCensus Summation::census() const {
  return take_census(tree_, neighbours_, lists_, settings_.mutual);
}

}  // namespace roofbeam::fmm
