#include "models/fitting/extrapolation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"

namespace roofbeam::models {
namespace {

double ranks_of(const Run* run) { return real(run->layout.ranks); }
double threads_of(const Run* run) { return real(run->layout.threads); }
double nodes_of(const Run* run) { return real(run->layout.nodes()); }
double working_set_of(const Run* run) { return real(run->working_set_bytes); }

std::ranges::minmax_result<double> extent_of(const Runs& runs, Measure measure) {
  std::vector<double> values;
  for (const Run* run : runs) values.push_back(measure(run));
  return std::ranges::minmax(values);
}

/// Where its output goes, or how its ranks are grouped and pass data, makes no other kind of run.
bool names_a_choice(std::string option, const Json& value, const Json& about) {
  constexpr std::array<std::string_view, 8> no_choices{"device", "exchange", "rhs",    "energy_counters",
                                                       "json",   "machine",  "config", "counters"};
  const Json& item = value.is_array() && !value.empty() ? value.front() : value;
  if (!item.is_string() || std::ranges::count(no_choices, option) > 0) return false;
  std::ranges::replace(option, '_', '-');
  const auto is_of_kind = [&](const char* kind) {
    return std::ranges::count(about.value(kind, std::vector<std::string>()), option) > 0;
  };
  return std::ranges::none_of(std::array{"writes", "rank_options", "implied", "incidental"}, is_of_kind);
}

/// The two kinds have terms of their own, so runs of one say nothing of the other.
bool has_unseen_exchange(const Runs& runs, const Run& target) {
  const auto has_kind = [&](bool same) {
    return std::ranges::any_of(runs, [&](const Run* run) {
      return run->layout.ranks_per_node > 1 && (run->exchange == target.exchange) == same;
    });
  };
  return target.layout.ranks_per_node > 1 && has_kind(false) && !has_kind(true);
}

std::string factor_text(double factor) { return fmt::format("{:.{}f}", factor, factor < 10 ? 1 : 0); }

}  // namespace

double distance_beyond(const Runs& runs, const Run& target) {
  double ratio = 1;
  for (const auto measure : {work_of, cores_of}) {
    const auto [least, most] = extent_of(runs, measure);
    ratio = std::max({ratio, measure(&target) / most, least / measure(&target)});
  }
  return std::log2(ratio);
}

std::vector<std::string> unseen_choices(const Runs& runs, const Run& target) {
  std::vector<std::string> unseen;
  for (const auto& entry : target.parameters.items()) {
    const auto has_it = [&](const Run* run) {
      // A record from before an option existed did not choose otherwise.
      return run->parameters.value(entry.key(), entry.value()) == entry.value();
    };
    if (names_a_choice(entry.key(), entry.value(), target.about) && std::ranges::none_of(runs, has_it))
      unseen.push_back(fmt::format("{} = {}", entry.key(), entry.value().dump()));
  }
  return unseen;
}

std::vector<std::string> extrapolations(const Runs& runs, const AppModel& model, const Run& target,
                                        const Machine& machine) {
  constexpr double noticeable = 1.5;
  std::vector<std::string> notes = gaps_in_probe(machine, target.layout);
  const auto [least_work, most_work] = extent_of(runs, work_of);
  if (target.work > noticeable * most_work)
    notes.push_back(
        fmt::format("It has {} times the work of the largest run.", factor_text(target.work / most_work)));
  if (noticeable * target.work < least_work)
    notes.push_back(
        fmt::format("The smallest run has {} times its work.", factor_text(least_work / target.work)));
  const std::array<std::pair<const char*, Measure>, 3> counts{
      {{"ranks", ranks_of}, {"threads", threads_of}, {"nodes", nodes_of}}};
  for (const auto& [name, measure] : counts) {
    if (const double most = extent_of(runs, measure).max; measure(&target) > most)
      notes.push_back(
          fmt::format("It has {:.0f} {}, and no run had more than {:.0f}.", measure(&target), name, most));
  }
  if (machine.levels.size() > 1) {
    const double cache =
        machine.levels.rbegin()[1].capacity(target.layout.ranks_per_node * target.layout.threads);
    if (working_set_of(&target) > cache && extent_of(runs, working_set_of).max < cache)
      notes.emplace_back(
          "Its data outgrow the caches and no run's did, so the speed of memory rests on the probe.");
  }
  std::vector<std::string> unseen;
  for (const FittedRegion& region : target.regions) {
    if (!model.regions().contains(region.path)) unseen.push_back(region.path);
  }
  const auto is_on_gpus = [](const Run* run) { return run->gpu_bytes > 0; };
  if (std::ranges::count(runs, is_on_gpus(&target), is_on_gpus) == 0) {
    notes.push_back(fmt::format(
        "No run was on a {}, so its times rest on the machine's figures and on usual efficiencies.",
        is_on_gpus(&target) ? "GPU" : "CPU"));
  } else if (!unseen.empty())
    notes.push_back(fmt::format("No run had {}, which take the efficiencies of the other regions.",
                                fmt::join(unseen, ", ")));
  if (const auto choices = unseen_choices(runs, target); !choices.empty())
    notes.push_back(fmt::format("No run had {}.", fmt::join(choices, " or ")));
  if (has_unseen_exchange(runs, target)) {
    notes.push_back(fmt::format("No run had --exchange {}, so its cost within a node rests on the probe.",
                                name_of(target.exchange, exchange_names)));
  }
  const auto spans_domains = [](const Run* run) {
    return std::ranges::any_of(
        run->regions, [](const FittedRegion& region) { return region.observation.demands[remote_term] > 0; });
  };
  if (spans_domains(&target) && std::ranges::none_of(runs, spans_domains))
    notes.emplace_back(
        "Its ranks span NUMA domains and no run's did, so their remote traffic is an estimate.");
  if (runs.front()->is_imported) {
    notes.emplace_back(
        "The imported times are of whole jobs, so the shares of regions and resources are guesses.");
  } else if (target.build.at("commit") != runs.front()->build.at("commit")) {
    notes.emplace_back("The runs come from another build of the program, whose kernels may differ.");
  }
  return notes;
}

}  // namespace roofbeam::models
