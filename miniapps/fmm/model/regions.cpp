#include "miniapps/fmm/model/regions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/base/errors.hpp"
#include "miniapps/fmm/model/sizes.hpp"
#include "miniapps/fmm/model/thread_use.hpp"

namespace roofbeam::fmm {
namespace {

using models::groups_of;
using models::Pattern;
using models::RankAxis;
using models::RegionModel;
using models::Traffic;

constexpr double one_way_flops = 21;
constexpr double mutual_flops = 30;
/// The boxes around a box, with itself, and those in its M2L list.
constexpr double around = 27;
constexpr double well_separated = 189;

/// What tells a rank how much another has for it, what asks about a box, and what answers.
constexpr double note_bytes = 24;
constexpr double question_bytes = 8;
constexpr double report_bytes = 32;

struct Amounts {
  double flops = 0;
  double bytes = 0;
  double messages = 0;
  double message_bytes = 0;
  double steps = 0;

  Amounts& operator+=(const Amounts& more) {
    return *this = {flops + more.flops, bytes + more.bytes, messages + more.messages,
                    message_bytes + more.message_bytes, steps + more.steps};
  }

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
        stages_(setup.stages()) {}

  std::vector<RegionModel> all() {
    add_tree();
    if (setup_.plan.is_direct) {
      add_p2p();
    } else {
      add_kernels();
    }
    if (setup_.ranks == 1) return std::move(regions_);
    add_partition();
    add_migration();
    add_halo_plan();
    add_halos();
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

  static double doublings_to(Index ranks) { return std::ceil(std::log2(real(ranks))); }

  /// Messages of so many bytes in log P rounds, within each team.
  Pattern in_rounds(Index team, double times, double bytes) const {
    return {Traffic::butterfly, times, bytes * doublings_to(team), groups_of(team, 1, setup_.ranks)};
  }

  void add_team_reduction(const StageSize& stage, double times, double bytes, Amounts& total,
                          std::vector<Pattern>& patterns) const {
    const double messages = 2 * times * (ranks_ - real(stage.teams));
    total += {.messages = messages, .message_bytes = messages * bytes};
    patterns.push_back(in_rounds(stage.ranks, 2 * times, bytes));
  }

  /// Ranks find their senders. About half of a rank's notes go on in each round.
  void add_discovery(Index team, double times, double partners, Amounts& total,
                     std::vector<Pattern>& patterns) const {
    const double messages = times * ranks_ * doublings_to(team);
    const double bytes = word + note_bytes * (partners + 1) / 2;
    total += {.messages = messages, .message_bytes = messages * bytes};
    // Each round goes around the team, and so takes as long as its longest way. A middle one stands for all.
    const Index step = std::max<Index>(1, static_cast<Index>(std::sqrt(real(team))));
    Pattern& ring = patterns.emplace_back(Pattern{Traffic::shift, times * doublings_to(team), bytes,
                                                  groups_of(team / step, step, setup_.ranks)});
    for (models::RankAxis& axis : ring.axes) axis.periodic = axis.reach > 0;
  }

  /// Points start on any rank, whatever their place. Before the last stage, about one of a rank's runs is
  /// split between two receivers.
  void add_leg(const StageSize& stage, double points, double bytes_of_each, Amounts& total,
               std::vector<Pattern>& patterns) const {
    const double partners = stage.parts - (stage.is_last ? 1 : 0);
    const double leaving = points * (1 - 1 / stage.parts);
    total += {.messages = std::min(ranks_ * partners, leaving), .message_bytes = leaving * bytes_of_each};
    const Index parts = std::llround(std::ceil(stage.parts));
    patterns.push_back({Traffic::all_to_all, 1, leaving * bytes_of_each / ranks_,
                        groups_of(parts, std::max<Index>(1, stage.ranks / parts), setup_.ranks)});
  }

  RegionModel& add_exchanged(const std::string& path, const Amounts& total, Index calls,
                             std::vector<Pattern> patterns) {
    RegionModel& model = add(path, total, calls);
    model.patterns = std::move(patterns);
    model.mark_as_exchanged();
    return model;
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
    const double moved = real(std::ssize(stages_)) * (3 * census_.sources + 9 * census_.targets);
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
    const double searched = setup_.ranks == 1 ? own : 2 * own + halo_.multipoles;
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
    const double moved =
        plan.target.is_gpu() ? (converted + 2 * census_.boxes) * reduced_box_bytes(method_) : 0;
    RegionModel& m2l =
        add("evaluate/m2l", {flops, moved + converted * (word * terms_ + real(m2l_box_bytes(plan)))}, 2);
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

  double sets() const { return setup_.plan.mutual ? 1 : 2; }

  void add_partition() {
    Amounts total;
    std::vector<Pattern> patterns;
    for (const StageSize& stage : stages_) {
      total += {.bytes = 3 * point_bytes * points_ * real(std::ssize(stage.summed_counts)),
                .steps = ranks_ * stage.boxes * well_separated};
      for (const double values : stage.summed_counts)
        add_team_reduction(stage, sets(), word * values, total, patterns);
      if (stage.splits_at_cuts) add_team_reduction(stage, sets(), 8 * word * stage.parts, total, patterns);
    }
    add_exchanged("tree/partition", total, std::ssize(stages_), patterns);
  }

  void add_migration() {
    const Index legs = std::ssize(stages_);
    add("tree/reorder", {0, (3 * point_bytes + 2 * word) * points_ * real(legs)}, 2 * legs);
    Amounts of_points;
    Amounts of_values;
    std::vector<Pattern> there;
    std::vector<Pattern> there_and_back;
    for (const StageSize& stage : stages_) {
      if (!stage.is_last) add_team_reduction(stage, sets(), 1.5 * word * stage.parts, of_points, there);
      add_discovery(stage.ranks, sets(), stage.parts - 1, of_points, there);
      add_leg(stage, census_.sources, point_bytes, of_points, there);
      if (!setup_.plan.mutual) add_leg(stage, census_.targets, point_bytes, of_points, there);
      add_leg(stage, census_.sources, word, of_values, there_and_back);
      add_leg(stage, census_.targets, point_bytes, of_values, there_and_back);
    }
    add_exchanged("tree/migrate", of_points, 2 * legs, there);
    add_exchanged("evaluate/migrate", of_values, 2 * legs, there_and_back);
  }

  /// Questions and answers follow each stage but the first, and the growth of a rank's own tree. Then a rank
  /// goes over the M2L lists near its surface, and sorts and sends what it wants.
  void add_halo_plan() {
    const double own = census_.boxes / ranks_;
    Amounts total{.steps = on_one_thread(2 * around * own + well_separated * std::min(own, halo_.multipoles) +
                                         50 * (halo_.multipoles + halo_.leaves))};
    std::vector<Pattern> patterns;
    const auto add_sparse = [&](double times, double bytes) {
      add_discovery(setup_.ranks, times, halo_.leaf_messages, total, patterns);
      total += {.messages = times * ranks_ * halo_.leaf_messages, .message_bytes = ranks_ * bytes};
      patterns.push_back(to_neighbours(times, bytes / times));
    };
    double known = 0;
    for (const StageSize& stage : stages_) {
      total.steps += on_one_thread(around * stage.boxes / stage.parts + 10 * stage.boxes);
      // Two layers of blocks lie around a part, on the sides where it has other teams.
      const double side = std::cbrt(stage.boxes / stage.parts);
      known = std::min(halo_.multipoles, cubed(side + 4) - cubed(side));
      if (stage.teams > 1)
        add_sparse(2, (question_bytes + report_bytes) * known * (1 - 1 / std::cbrt(real(stage.teams))));
    }
    add_sparse(2, report_bytes * (halo_.multipoles - known));
    add_sparse(1, 2 * word * (halo_.multipoles + halo_.leaves));
    add_exchanged("tree/halo_plan", total, std::ssize(stages_) + 2, patterns);
  }

  void add_halos() {
    const auto add_halo = [&](const std::string& path, double messages, double bytes) {
      add_exchanged(path, {0, 4 * ranks_ * bytes, ranks_ * messages, ranks_ * bytes}, 2,
                    {to_neighbours(1, bytes)});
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
    up_and_down.mark_as_exchanged();
  }

  const RunModel& setup_;
  const Census& census_;
  const ExpansionMethod& method_;
  double ranks_;
  double terms_;
  double points_;
  HaloSize halo_;
  std::vector<StageSize> stages_;
  std::vector<RegionModel> regions_;
};

/// The host still deals the boxes out and plans the halos. A call has about three launches or copies, and
/// those that build the tree several times as many.
void move_to_gpu(std::vector<RegionModel>& regions) {
  for (RegionModel& region : regions) {
    if (region.path == "job/tree/halo_plan" || region.path == "job/tree/partition") continue;
    region.device = Device::cuda;
    region.steps = 0;
    region.meetings = region.calls * (region.path.starts_with("job/tree/") ? 12 : 3);
  }
}

}  // namespace

std::vector<models::RegionModel> RunModel::regions() const {
  std::vector<models::RegionModel> all = RegionList(*this).all();
  if (plan.target.is_gpu()) {
    move_to_gpu(all);
  } else {
    model_thread_use(plan, census.scaled(1 / real(ranks)), threads, all);
  }
  return all;
}

}  // namespace roofbeam::fmm
