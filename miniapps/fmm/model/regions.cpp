#include "miniapps/fmm/model/regions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/base/errors.hpp"
#include "miniapps/fmm/accuracy/acceptance.hpp"
#include "miniapps/fmm/model/thread_use.hpp"
#include "miniapps/fmm/plan/ewald_split.hpp"

namespace roofbeam::fmm {
namespace {

using models::groups_of;
using models::Pattern;
using models::RankAxis;
using models::RegionModel;
using models::Traffic;

constexpr double one_way_flops = 21;
constexpr double mutual_flops = 30;
constexpr double word = double_bytes;
/// A point's coordinates with its charge or its number, and a target's results.
constexpr double point_bytes = 32;
/// A node, its neighbours, and its entries in the lists.
constexpr double box_bytes = 112 + 2 * 108;

/// The boxes around a box, with itself, and those in its M2L list.
constexpr double around = 27;
constexpr double well_separated = 189;

/// A node of the global tree, and the room that the list of nodes grows into.
constexpr double global_box_bytes = 180;

/// Of what M2L keeps for each source box.
Index m2l_box_bytes(const Plan& plan) {
  const ExpansionMethod& method = plan.method;
  if (method.m2l == M2l::fft) return 2 * method.half_spectrum() * double_bytes;
  if (method.m2l == M2l::taylor) return method.taylor_terms() * double_bytes;
  return method.terms() * (plan.is_single() ? 4 : 8);
}

double operator_bytes(const Plan& plan) {
  const ExpansionMethod& method = plan.method;
  const double terms = real(method.terms());
  double bytes = word * terms * ((plan.period ? 3 : 2) * terms + 2 * real(method.equivalent_charges()));
  for (int index = 0; index < offset_count; ++index) {
    const BoxOffset offset = offset_at(index);
    if (!is_well_separated(offset)) continue;
    if (method.m2l == M2l::fft) bytes += real(m2l_box_bytes(plan));
    if (method.m2l == M2l::compressed && std::ranges::min(offset) >= 0)
      bytes += real(plan.method.m2l_flops(offset)) *
               ((plan.is_single() ? 2 : 4) + (plan.top_levels_in_double() > 0 ? 4 : 0));
  }
  return bytes;
}

/// The check in a periodic cube holds a mesh and the order of its sources, and each thread a block of both.
double ewald_bytes(const Plan& plan, double sources, double ranks, int threads) {
  const double own = sources / ranks;
  const EwaldSplit split(ewald_accuracy_for(plan.aim, std::llround(sources)), own, real(smallest_sample));
  return 1.4 * word * cubed(real(split.mesh_side())) + 6 * std::min(own, 1e6) +
         500'000.0 * ewald_tasks(std::llround(own), smallest_sample, threads).team();
}

struct Amounts {
  double flops = 0;
  double bytes = 0;
  double messages = 0;
  double message_bytes = 0;
  double steps = 0;

  Work over(double ranks) const {
    constexpr double most_counted = 2e18;
    if (std::max({flops, bytes, messages, message_bytes}) > most_counted)
      throw InputError("the problem is too large for any memory, and for 64-bit counts of its work");
    const auto whole = [ranks](double amount) { return std::llround(amount / ranks); };
    return {whole(flops), whole(bytes), whole(messages), whole(message_bytes)};
  }
};

Index levels_above(double leaves) { return std::llround(std::ceil(std::log2(std::max(1.0, leaves)) / 3)); }

void mark_single(RegionModel& model) {
  model.fitted_as = model.path + " in single precision";
  model.lane_use = 2;
}

class RegionList {
 public:
  explicit RegionList(const RunModel& setup)
      : setup_(setup),
        census_(setup.census),
        method_(setup.plan.method),
        ranks_(real(setup.ranks)),
        terms_(real(method_.terms())),
        points_(census_.sources + (setup.plan.mutual ? 0 : census_.targets)),
        halo_(setup.halo()),
        global_(setup.ranks > 1 ? setup.global_tree() : GlobalTree{}) {}

  std::vector<RegionModel> all() {
    add_tree();
    if (setup_.plan.is_direct) {
      add_p2p();
    } else {
      add_kernels();
    }
    if (setup_.ranks > 1) add_exchanges();
    return std::move(regions_);
  }

 private:
  RegionModel& add(const std::string& path, const Amounts& total, Index calls = 1) {
    return regions_.emplace_back(
        RegionModel{.path = "job/" + path,
                    .calls = calls,
                    .total = total.over(1),
                    .busiest = total.over(ranks_),
                    .working_set_bytes = std::llround(3 * point_bytes * points_ / ranks_),
                    .steps = std::llround(total.steps / ranks_)});
  }

  /// The steps of all ranks, where each takes these while its other threads wait.
  double on_one_thread(double steps) const { return ranks_ * setup_.threads * steps; }

  std::vector<RankAxis> everyone() const { return groups_of(setup_.ranks, 1, setup_.ranks); }

  std::vector<Pattern> sums(double times, double values) const {
    return std::vector(setup_.ranks > 1 ? 1 : 0,
                       Pattern{Traffic::allreduce, times, values * word, everyone()});
  }

  /// Each rank tells each other one a number.
  Pattern counts(double times) const {
    return {Traffic::butterfly, times, word * ranks_ / 2 * std::ceil(std::log2(ranks_)), everyone()};
  }

  /// With fewer points than turns, most turns have nothing to wait for.
  Pattern migration(double times, double all_bytes) const {
    const double busy = std::min(1.0, 2 * points_ / ranks_ * migration_peers_at_once / ranks_);
    return {Traffic::all_to_all, times * busy, all_bytes / ranks_ / times / busy, everyone(),
            migration_peers_at_once};
  }

  /// `bytes` are those of a mean rank, and an inner one sends the most.
  Pattern to_neighbours(double times, double bytes) const {
    constexpr double ragged = 1.4;  // A run of the curve has this much more surface than a cube.
    const double reach = std::min(1.0, std::cbrt(ranks_ / census_.leaves));
    Pattern pattern{Traffic::curve_halo, times, ragged * bytes,
                    std::vector(3, RankAxis{1, 1, reach, setup_.plan.period.has_value()})};
    for (Index places = 1, a = 0; places < setup_.ranks; places *= 2, ++a) pattern.axes[a % 3].members *= 2;
    double most = 1;
    double mean = 1;
    for (const RankAxis& axis : pattern.axes) {
      most *= 1 + reach * real(std::min<Index>(2, axis.members - 1));
      mean *= 1 + reach * 2 * (1 - 1 / real(axis.members));
    }
    if (!setup_.plan.period) pattern.bytes *= (most - 1) / (mean - 1);
    return pattern;
  }

  void add_tree() {
    const double reduces = setup_.ranks > 1 ? ranks_ : 0;
    add("tree/root", {0, 2 * point_bytes * points_, 2 * reduces, 9 * word * reduces, points_}).patterns =
        sums(2, 7);
    add("tree/sort",
        {.bytes = point_bytes * (3 * census_.sorted_points + 2 * points_),
         .steps = 3 * census_.sorted_points + 2 * points_},
        2);
    add_lists();
    const double moved = setup_.ranks > 1 ? 3 * census_.sources + 9 * census_.targets : 0;
    add("evaluate/reorder",
        {0, word * (5 * census_.sources + 13 * census_.targets + moved), reduces, word * reduces,
         census_.sources + 3 * census_.targets},
        2)
        .patterns = sums(1, 1);
    if (setup_.plan.period) {
      add("evaluate/background",
          {18 * census_.sources + 26 * census_.targets, word * (4 * census_.sources + 11 * census_.targets),
           reduces, 5 * word * reduces})
          .patterns = sums(1, 5);
    }
  }

  /// A rank finds the neighbours of every box that it knows, on several ranks before and after it learns of
  /// its halo. Then it goes over those of its own boxes about three times.
  void add_lists() {
    const double own = census_.boxes / ranks_;
    const double searched = setup_.ranks == 1 ? own : 2 * (own + global_.boxes) + halo_.multipoles;
    add("tree/lists", {.bytes = box_bytes * census_.boxes, .steps = ranks_ * around * (searched + 3 * own)},
        3);
  }

  void add_p2p() {
    RegionModel& p2p =
        add("evaluate/p2p", {mutual_flops * census_.mutual_sums + one_way_flops * census_.one_way_sums,
                             word * (4 * census_.sources + 8 * census_.targets)});
    if (setup_.plan.is_single()) mark_single(p2p);
  }

  /// The cache lines of compressed operators that a rank reads, once for each chunk of boxes.
  double operator_lines() const {
    if (method_.m2l != M2l::compressed) return 0;
    const double chunks =
        real(m2l_tasks(setup_.plan, std::llround(census_.boxes / ranks_), setup_.threads).count());
    double values = 0;
    for (int index = 0; index < offset_count; ++index) {
      const BoxOffset offset = offset_at(index);
      if (census_.m2l[index] > 0 && std::ranges::min(offset) >= 0)
        values += real(method_.m2l_flops(offset)) / 2;
    }
    return chunks * values / (setup_.plan.is_single() ? 16 : 8);
  }

  void add_kernels() {
    const Plan& plan = setup_.plan;
    const double steps = method_.recurrence_steps();
    const double children = census_.boxes - 1;
    const Index levels = levels_above(census_.leaves);
    add("evaluate/p2m",
        {8 * steps * census_.sources, word * (4 * census_.sources + terms_ * census_.leaves)});
    add("evaluate/m2m", {2 * terms_ * terms_ * children, word * terms_ * children}, levels);
    add_p2p();

    const double converted = 2 * census_.boxes + ranks_ * halo_.multipoles;
    double flops = converted * method_.conversion_flops() + (setup_.plan.period ? 2 * terms_ * terms_ : 0);
    for (int index = 0; index < offset_count; ++index) {
      if (census_.m2l[index] > 0) flops += census_.m2l[index] * real(plan.method.m2l_flops(offset_at(index)));
    }
    RegionModel& m2l =
        add("evaluate/m2l", {flops, converted * (word * terms_ + real(m2l_box_bytes(plan)))}, 2);
    m2l.steps = std::llround(operator_lines());
    if (plan.has_single_m2l()) mark_single(m2l);
    if (method_.m2l != M2l::compressed)
      m2l.fitted_as = m2l.path + " by " + std::string(m2l_names.at(static_cast<std::size_t>(method_.m2l)));

    const double charges = real(method_.equivalent_charges());
    const Amounts adaptive{
        charges * (2 * terms_ * census_.adaptive_boxes + one_way_flops * census_.adaptive_points),
        word * terms_ * census_.adaptive_boxes};
    add("evaluate/p2l", adaptive);
    add("evaluate/m2p", adaptive);
    add("evaluate/l2l", {2 * terms_ * terms_ * children, 2 * word * terms_ * children}, levels);
    add("evaluate/l2p",
        {16 * steps * census_.targets, word * (11 * census_.targets + terms_ * census_.leaves)});
  }

  /// Points start on any rank, whatever their place.
  void add_exchanges() {
    const double others = ranks_ - 1;
    const double sets = setup_.plan.mutual ? 1 : 2;
    const double leaving = others / ranks_;
    const double passes = real(std::ssize(global_.summed_counts));
    const double summed = std::accumulate(global_.summed_counts.begin(), global_.summed_counts.end(), 0.0);
    RegionModel& partition = add("tree/partition", {0, 3 * point_bytes * points_ * passes,
                                                    sets * passes * ranks_, sets * ranks_ * summed * word});
    partition.steps = std::llround(global_.boxes * well_separated);
    for (const double values : global_.summed_counts)
      partition.patterns.push_back(sums(sets, values).front());
    add("tree/reorder", {0, 2 * (point_bytes + word) * points_});

    const double there = leaving * point_bytes * points_;
    add("tree/migrate", {0, 0, 2 * sets * ranks_ * others, sets * word * ranks_ * others + there}, 2)
        .patterns = {counts(sets), migration(sets, there)};
    const double charges = leaving * word * census_.sources;
    const double back = leaving * point_bytes * census_.targets;
    add("evaluate/migrate", {0, 0, 2 * ranks_ * others, charges + back}, 2).patterns = {migration(1, charges),
                                                                                        migration(1, back)};
    const double plan_bytes = 48 * halo_.multipoles + 16 * halo_.leaves;
    // It goes over the neighbours of its boxes and the M2L lists of those near its surface. It also sorts
    // what it wants, and looks at every box of the global tree and at every rank.
    const double own = census_.boxes / ranks_;
    const double planning = 2 * around * own + well_separated * std::min(own, halo_.multipoles) +
                            50 * (halo_.multipoles + halo_.leaves) + 10 * (global_.boxes + ranks_);
    add("tree/halo_plan",
        {0, 0, 2 * ranks_ * (others + halo_.leaf_messages), ranks_ * (2 * word * others + plan_bytes),
         on_one_thread(planning)},
        2)
        .patterns = {counts(2), to_neighbours(2, plan_bytes / 2)};

    const auto add_halo = [&](const std::string& path, double messages, double bytes) {
      add(path, {0, 4 * ranks_ * bytes, ranks_ * messages, ranks_ * bytes}, 2).patterns = {
          to_neighbours(1, bytes)};
    };
    const double source_bytes = halo_.leaves * point_bytes * census_.sources / census_.leaves;
    add_halo("evaluate/p2p_halo", halo_.leaf_messages, source_bytes);
    if (setup_.plan.is_direct) return;
    add_halo("evaluate/m2l_halo", halo_.multipole_messages, halo_.multipoles * word * terms_);
    add_global_tree(source_bytes);
  }

  /// The first rank owns a box on every level. Its first wait also takes in the sources of its halo, which
  /// have been under way since before the upward pass.
  void add_global_tree(double source_bytes) {
    const Amounts of_a_child{0, 8 * word * terms_, 2, 2 * word * terms_};
    RegionModel& up_and_down =
        add("evaluate/global_tree", {.steps = on_one_thread(source_bytes / word)}, 4 * levels_above(ranks_));
    up_and_down.total = (setup_.ranks - 1) * of_a_child.over(1);
    for (Index apart = 1; apart < setup_.ranks; apart *= 8) {
      const Index children = std::min<Index>(8, ceil_div(setup_.ranks, apart));
      up_and_down.busiest += (children - 1) * of_a_child.over(2);
      up_and_down.patterns.push_back(
          {Traffic::scatter,
           2,
           real(children - 1) * word * terms_,
           {{children, apart, 1}, {std::max<Index>(1, setup_.ranks / apart / 8), 8 * apart}}});
    }
  }

  const RunModel& setup_;
  const Census& census_;
  const ExpansionMethod& method_;
  double ranks_;
  double terms_;
  double points_;
  HaloSize halo_;
  GlobalTree global_;
  std::vector<RegionModel> regions_;
};

/// Along one axis, for a rank with `own` of `all` boxes: those within `depth` of its own, on average.
double within_reach(double own, double all, double depth, bool periodic) {
  return std::min(all, own + 2 * depth * (periodic ? 1 : 1 - own / all));
}

}  // namespace

HaloSize RunModel::halo() const {
  if (ranks == 1) return {};
  HaloSize halo;
  const bool periodic = plan.period.has_value();
  const double along = std::cbrt(real(ranks));
  const double neighbours = std::min(real(ranks), cubed(within_reach(1, along, 1, periodic))) - 1;
  const double leaves_along = std::cbrt(census.leaves);
  const double own_leaves = leaves_along / along;
  halo.leaves = cubed(within_reach(own_leaves, leaves_along, 1, periodic)) - cubed(own_leaves);
  halo.leaf_messages = neighbours;
  for (int above = 0; std::ldexp(leaves_along, -above) > (periodic ? 1.5 : 2.5); ++above) {
    const double all = std::ldexp(leaves_along, -above);
    const double own = all / along;
    if (own > 1.5) {
      halo.multipoles += cubed(within_reach(own, all, 2, periodic)) - cubed(own);
      halo.multipole_messages += neighbours;
    } else {
      // A global level, whose boxes some ranks own, each from a rank of its own.
      const double touching = periodic ? std::min(3.0, all / 2) : within_reach(1, all, 1, false);
      const double others =
          (cubed(within_reach(2, all, 2, periodic)) - cubed(touching)) * cubed(std::min(1.0, own));
      halo.multipoles += others;
      halo.multipole_messages += std::min(others, real(ranks - 1));
    }
  }
  return halo;
}

GlobalTree RunModel::global_tree() const {
  return EvenCube{plan, census.sources, census.targets, ranks}.global_tree();
}

std::vector<models::RegionModel> RunModel::regions() const {
  std::vector<models::RegionModel> all = RegionList(*this).all();
  model_thread_use(plan, census.scaled(1 / real(ranks)), threads, all);
  return all;
}

Index RunModel::array_bytes() const {
  const HaloSize received = halo();
  const double share = 1 / real(ranks);
  const double points = census.sources + (plan.mutual ? 0 : census.targets);
  const double row = word * real(round_up(plan.method.terms(), 16));
  const double box = real(m2l_box_bytes(plan));
  // The caller's rows, two buffers of records, the sorted points with their origins, and the results.
  double bytes = share * (points * (4 * point_bytes + word + 2 + (ranks > 1 ? 3 * word : 0)) +
                          census.targets * (point_bytes + word));
  if (plan.is_direct) return std::llround(bytes);
  bytes += share * census.boxes * (row + box + 3 * box_bytes);
  // The largest halo is that of an inner rank with a ragged run of the curve, or of one in a cluster.
  const double of_even_points = ranks > 2 ? 1.6 : 1;
  bytes += (census.adaptive_boxes > 0 ? 2.4 : of_even_points) *
           (received.multipoles * (3 * row + box + box_bytes) +
            received.leaves * 3 * point_bytes * census.sources / census.leaves);
  if (ranks > 1) bytes += global_tree().boxes * global_box_bytes;
  bytes += operator_bytes(plan) + threads * (real(plan.boxes_in_a_chunk()) * box + 600'000);
  if (plan.period) bytes += ewald_bytes(plan, census.sources, real(ranks), threads);
  // Each thread that sets up holds an operator between polynomials, twice, and its halves by parity.
  const double terms = real(plan.method.terms());
  const double of_all_points = word * terms * real(plan.method.equivalent_charges());
  const double to_set_up =
      std::max(2.5 * of_all_points, std::min(threads, 16) * (2 * word * terms * terms + 0.6 * of_all_points));
  return std::llround(std::min(1e18, std::max(bytes, to_set_up + operator_bytes(plan))));
}

}  // namespace roofbeam::fmm
