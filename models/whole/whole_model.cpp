#include "models/whole/whole_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"
#include "common/measure/statistics.hpp"
#include "models/whole/line_fit.hpp"

namespace roofbeam::models {
namespace {

/// Standard deviations in half of a 90% interval, which the job's is too.
constexpr double half_width = 1.645;
/// Of what no run shows: a factor of 3 each way.
constexpr double doubt_of_a_guess = 0.67;
/// No fewer runs than this give a median.
constexpr std::size_t least_for_a_median = 3;

/// Files that no run had are taken to move at these bytes per second, for a rank and for the file system.
constexpr double rank_reading_rate = 2e9;
constexpr double rank_writing_rate = 1e9;
constexpr double file_system_rate = 1e10;

const WholeTimes& times_of(const Run* run) {
  return run->outside.times.value();  // NOLINT(bugprone-unchecked-optional-access): the model keeps no others
}

/// Of values in the order of the runs. Predictions are mostly of larger runs.
std::vector<double> of_larger_runs(std::vector<double> values) {
  values.resize(std::max(std::min(least_for_a_median, values.size()), values.size() / 2));
  return values;
}

double file_bytes(const Run& run, RunPart part) {
  if (part == RunPart::reading) return run.outside.read_bytes;
  return part == RunPart::writing ? run.outside.written_bytes : 0;
}

/// On one rank: its share of the part's files or else its arrays, which hold at least its unknowns.
double bytes_behind(const Run& run, RunPart part) {
  const double ranks = real(run.layout.ranks);
  if (const double bytes = file_bytes(run, part); bytes > 0) return bytes / ranks;
  return std::max(real(run.array_bytes), double_bytes * real(run.unknowns) / ranks);
}

/// Work outside the job is seldom tuned, and its formulas may be off by any factor. Only the runs can say.
Expectation centred_on(std::span<const Observation> observations, Expectation expected) {
  std::vector<double> ratios;
  for (const Observation& run : observations) {
    if (const double usual = seconds(run.demands, expected.factors); usual > 0)
      ratios.push_back(run.seconds / usual);
  }
  if (ratios.empty()) return expected;
  const double ratio = median(of_larger_runs(ratios));
  for (const Term term : {flop_term, step_term, memory_term}) expected.factors.values[term] *= ratio;
  return expected;
}

}  // namespace

/// Adds up a prediction. All work shares the job's doubt, and each piece has a further one of its own.
class WholeModel::Pieces {
 public:
  void add(const std::string& path, RunPart part, Doubted seconds, bool is_work = true) {
    if (seconds.value <= 0) return;
    regions_.push_back({{"path", path}, {"part", name_of(part, run_part_names)}, {"seconds", seconds.value}});
    parts_.at(static_cast<std::size_t>(part)) += seconds.value;
    (is_work ? work_ : other_) += seconds.value;
    widen(seconds);
  }
  void widen(Doubted seconds) {
    below_ = std::hypot(below_, seconds.value * std::expm1(-half_width * seconds.doubt));
    above_ = std::hypot(above_, seconds.value * std::expm1(half_width * seconds.doubt));
  }
  void assume(std::string sentence) { assumptions_.push_back(std::move(sentence)); }
  void note_iterations(Index count) { iterations_ = count; }

  Json describe(const Estimate& job) const {
    const double total = work_ + other_;
    // The logarithm of the factor from the total to one end of its interval.
    const auto reach = [&](double end_of_job, double own) {
      if (total <= 0) return 0.0;
      const double shared = job.seconds > 0 ? work_ * (end_of_job / job.seconds - 1) : 0;
      return std::hypot(std::log1p(shared / total), std::log1p(own / total));
    };
    Json whole{{"seconds", total},
               {"interval",
                {total * std::exp(-reach(job.low, -below_)), total * std::exp(reach(job.high, above_))}}};
    for (std::size_t part = 0; part < parts_.size(); ++part)
      whole["parts"][run_part_names[part]] = parts_[part];
    whole["regions"] = regions_;
    if (iterations_) whole["iterations"] = *iterations_;
    whole["assumptions"] = assumptions_;
    return whole;
  }

 private:
  PartSeconds parts_{};
  Json regions_ = Json::array();
  std::vector<std::string> assumptions_;
  std::optional<Index> iterations_;
  double work_ = 0;
  double other_ = 0;
  double below_ = 0;
  double above_ = 0;
};

WholeModel::WholeModel(const Runs& runs, const Machine& machine)
    : expected_{Expectation::usual(false, machine), Expectation::usual(true, machine)} {
  std::ranges::copy_if(runs, std::back_inserter(runs_),
                       [](const Run* run) { return run->outside.times.has_value(); });
  if (runs_.empty()) return;
  std::ranges::stable_sort(runs_, std::greater(),
                           [](const Run* run) { return std::pair(run->work, run->seconds); });
  std::vector<double> iterations;
  std::vector<double> repeats;
  for (const Run* run : runs_) {
    repeats.push_back(times_of(run).mean_repeat);
    if (const auto [assumed, made] = run->outside.iterations; assumed > 0 && made > 0)
      iterations.push_back(real(made) / real(assumed));
    for (const OutsideRegion& region : run->outside.regions) {
      if (region.seconds > 0 && !regions_.contains(region.fitted_as))
        regions_.emplace(region.fitted_as, fit_outside(region.fitted_as));
    }
  }
  // More than this comes of other work on the machine, and does not grow with the job.
  constexpr double slowest_mean_repeat = 1.1;
  mean_repeat_ = std::min(slowest_mean_repeat, median(of_larger_runs(repeats)));
  constexpr double least_doubt_of_iterations = 0.12;
  if (!iterations.empty()) iterations_ = typical(of_larger_runs(iterations), least_doubt_of_iterations);
}

WholeModel::Doubted WholeModel::typical(std::vector<double> ratios, double least_doubt) {
  const double middle = median(ratios);
  for (double& ratio : ratios) ratio = middle > 0 && ratio > 0 ? std::abs(std::log(ratio / middle)) : 0;
  constexpr double deviations_in_median_error = 1.5;
  return {middle, std::hypot(least_doubt, deviations_in_median_error * median(ratios))};
}

WholeModel::OutsideFit WholeModel::fit_outside(const std::string& name) const {
  std::vector<Observation> observations;
  std::vector<double> of_jobs;
  bool computes = false;
  for (const Run* run : runs_) {
    for (const OutsideRegion& region : run->outside.regions) {
      if (region.fitted_as != name || region.seconds <= 0) continue;
      if (region.jobs > 0) {
        of_jobs.push_back(region.seconds / (region.jobs * run->seconds));
        continue;
      }
      computes |= region.demands[flop_term] > 0;
      observations.push_back({.demands = region.demands,
                              .seconds = region.seconds,
                              .negligible = 0.01 * run->seconds,
                              .weight = std::cbrt(run->work * real(run->layout.ranks))});
    }
  }
  OutsideFit fit{fit_region(observations, centred_on(observations, expected_.at(computes ? 1 : 0)))};
  std::vector<double> ratios = of_jobs;
  for (const Observation& run : observations) {
    if (const double fitted = seconds(run.demands, fit.of_work.factors); fitted > 0)
      ratios.push_back(run.seconds / fitted);
  }
  constexpr double least_doubt = 0.05;
  if (!ratios.empty()) fit.factor = typical(of_larger_runs(ratios), least_doubt);
  return fit;
}

/// As in the runs with the nearest numbers of ranks. MPI takes longer to connect more of them.
void WholeModel::add_start(const Run& target, Pieces& pieces) const {
  const auto apart = [&](const Run* run) {
    return std::abs(std::log2(real(run->layout.ranks) / real(target.layout.ranks)));
  };
  Runs nearest = runs_;
  std::ranges::stable_sort(nearest, {}, apart);
  const double furthest = apart(nearest[std::min(least_for_a_median, nearest.size()) - 1]);
  std::erase_if(nearest, [&](const Run* run) { return apart(run) > furthest; });
  std::vector<double> times;
  Index most_ranks = 1;
  Index most_nodes = 1;
  for (const Run* run : nearest) {
    times.push_back(times_of(run).start);
    most_ranks = std::max(most_ranks, run->layout.ranks);
    most_nodes = std::max(most_nodes, run->layout.nodes());
  }
  const auto doublings = [](Index wanted, Index seen) {
    return std::max(0.0, std::log2(real(wanted) / real(seen)));
  };
  const double growth = 1 + 0.1 * doublings(target.layout.ranks, most_ranks) +
                        0.25 * doublings(target.layout.nodes(), most_nodes);
  const Doubted seen = typical(times, 0.1);
  pieces.add("(start)", RunPart::set_up,
             {growth * seen.value, std::hypot(seen.doubt, std::log(growth) / half_width)}, false);
  if (growth > 1.5 && seen.value > 0) {
    pieces.assume(fmt::format("The program and MPI start in {}, where your runs took {}.",
                              with_prefix(growth * seen.value, "s"), with_prefix(seen.value, "s")));
  }
  constexpr double noticeable_start = 0.05;
  if (target.layout.ranks == 1 && !runs_.front()->outside.is_annotated && seen.value > noticeable_start) {
    pieces.assume(fmt::format("A launcher starts it, as it did your runs. Without one, it saves most of {}.",
                              with_prefix(seen.value, "s")));
  }
}

void WholeModel::add_regions(const Run& target, double job_seconds, Pieces& pieces) const {
  const auto [assumed, made] = target.outside.iterations;
  const Doubted search = iterations_.value_or(Doubted{1, doubt_of_a_guess / 2});
  const double iterations = std::max(1.0, std::round(search.value * real(assumed)));
  double iterating = 0;
  std::vector<std::string> unseen;
  for (const OutsideRegion& region : target.outside.regions) {
    const auto known = regions_.find(region.fitted_as);
    const OutsideFit fit = known != regions_.end()
                               ? known->second
                               : OutsideFit{RegionFit(expected_.at(region.demands[flop_term] > 0 ? 1 : 0))};
    Doubted time{region.jobs * job_seconds, fit.factor.doubt};
    if (region.jobs == 0) time.value = seconds(region.demands, fit.of_work.factors);
    if (region.jobs == 0 && time.value > 0) {
      const double of_factors = fit.of_work.uncertainty_of(region.demands) / time.value;
      time.doubt = std::hypot(time.doubt, std::min(doubt_of_a_guess, of_factors));
      if (known == regions_.end()) unseen.push_back(printable(region.fitted_as));
    }
    time.value *= fit.factor.value;
    if (region.iterates && assumed > 0) {
      time.value *= iterations / real(made > 0 ? made : assumed);
      iterating += time.value;
    }
    pieces.add(region.path, region.part, time);
  }
  if (!unseen.empty())
    pieces.assume(fmt::format("No run had {}, so typical efficiencies stand in.", fmt::join(unseen, " or ")));
  if (assumed <= 0) return;
  pieces.widen({iterating, search.doubt});
  pieces.note_iterations(std::llround(iterations));
  pieces.assume(fmt::format("The search takes {:.0f} iterations, {}.", iterations,
                            iterations_ ? "going by how your runs converged" : "though no run made one"));
}

/// Runs with files say nothing of those without, nor the other way round.
void WholeModel::add_rest(const Run& target, RunPart part, Pieces& pieces) const {
  const double bytes = file_bytes(target, part);
  std::vector<LinePoint> points;
  Index most_nodes = 0;
  for (const Run* run : runs_) {
    if ((file_bytes(*run, part) > 0) != (bytes > 0)) continue;
    points.push_back({bytes_behind(*run, part), real(run->layout.threads),
                      times_of(run).rest.at(static_cast<std::size_t>(part)), 1 / times_of(run).seconds});
    most_nodes = std::max(most_nodes, run->layout.nodes());
  }
  const LineFit line(points);
  Doubted time{line.seconds_at(bytes_behind(target, part), real(target.layout.threads)),
               std::min(doubt_of_a_guess, line.scatter())};
  const bool reads = part == RunPart::reading;
  double rate = file_system_rate;
  if (points.empty())
    rate = std::min(rate, (reads ? rank_reading_rate : rank_writing_rate) * real(target.layout.ranks));
  if (target.layout.nodes() > most_nodes && bytes / rate > time.value) {
    time = {bytes / rate, doubt_of_a_guess};
    pieces.assume(fmt::format("It {} {} at {}, since no run {} a file{}.", reads ? "reads" : "writes",
                              with_prefix(bytes, "B"), with_prefix(rate, "B/s"), reads ? "read" : "wrote",
                              points.empty() ? "" : " on so many nodes"));
  }
  pieces.add("(rest)", part, time, bytes == 0);
}

Json WholeModel::predict(const Run& target, const Estimate& job) const {
  if (runs_.empty()) return nullptr;
  const bool is_annotated = runs_.front()->outside.is_annotated;
  Pieces pieces;
  add_start(target, pieces);
  pieces.add("(before the job)", RunPart::set_up, {target.outside.set_up_seconds, doubt_of_a_guess / 2});
  add_regions(target, job.seconds, pieces);
  const double repeats = is_annotated ? 1 : target.outside.repeats * mean_repeat_;
  for (std::size_t index = 0; index < run_part_names.size(); ++index) {
    const auto part = static_cast<RunPart>(index);
    pieces.add(job_region, part, {times_of(runs_.front()).job_shares[index] * repeats * job.seconds});
    if (!is_annotated) add_rest(target, part, pieces);
  }
  return pieces.describe(job);
}

}  // namespace roofbeam::models
