#include "common/app/run_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "common/base/text.hpp"
#include "common/measure/counters.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

constexpr Index most_repeats = 10'000'000;
constexpr Index most_ranks = Index{1} << 24;

std::vector<std::string> parse_events(const std::string& text) {
  std::vector<std::string> events;
  if (lower_case(text) == "none") return events;
  for (const std::string& event : split_list(text)) {
    if (std::ranges::count(events, event) == 0) events.push_back(event);
  }
  if (events.size() > most_events)
    throw InputError(fmt::format("at most {} events can be counted", most_events));
  return events;
}

/// A sweep tells each mini-app its layout and its record. A script in between hears of it by a variable.
bool is_part_of_study(const RunOptions& options) {
  return (!options.dry_run && options.ranks && options.threads && !options.json.empty()) ||
         std::getenv("ROOFBEAM_STUDY") != nullptr;
}

/// A file of unknown size, such as FFTW's wisdom, is no answer.
bool wants_answer(const Forecast& forecast) {
  return forecast.is_asked_for_answer || std::ranges::any_of(forecast.outputs, [](const FileUse& output) {
           return !output.path.empty() && output.bytes > 0;
         });
}

}  // namespace

Repetition RunOptions::repetition(const Forecast& forecast) const {
  const bool solves_once = repeat.value_or(1) == 1 && wants_answer(forecast) && !is_part_of_study(*this);
  // Every repeat of a simulation takes the same time.
  const Repetition usual = solves_once || is_simulated() ? Repetition{1, 0} : Repetition();
  return {repeat.value_or(usual.repeat), warmup.value_or(usual.warmup)};
}

std::vector<Option> RunOptions::options() {
  return {
      file_option("json", "Write the record", json),
      {"repeat", "N",
       fmt::format("Timed repeats of the job [{}, or 1 if an answer is asked for]", Repetition().repeat),
       integer_into(repeat, 1, most_repeats)},
      {"warmup", "N",
       fmt::format("Untimed repeats before them [{}, or 0 for one solve]", Repetition().warmup),
       integer_into(warmup, 0, most_repeats)},
      {"counters", "A,B", "PAPI events to read for each region, or none [what the CPU offers]",
       [this](const std::string& text) { counters = parse_events(text); }},
      {"energy-counters", "A,B", "PAPI events that count a node's nanojoules, or none [RAPL's, if offered]",
       [this](const std::string& text) { energy_counters = parse_events(text); }},
      file_option("machine", "Show the model's time on this probed machine", machine),
      instruction_set_option(instruction_set),
      exchange_option(exchange),
      {"dry-run", "", "Solve nothing: report the layout, memory and modelled counts",
       [this](const std::string& /*on*/) { dry_run = true; }},
      {"ranks", "P", "Ranks of a dry run [1]", integer_into(ranks, 1, most_ranks)},
      {"threads", "T", "Threads on each rank of a dry run [1]", integer_into(threads, 1, most_threads)},
      {"ranks-per-node", "R", "Ranks on each node of a dry run [as many as the machine's cores allow]",
       integer_into(ranks_per_node, 1, most_ranks)},
  };
}

}  // namespace roofbeam
