#include "miniapps/combi/options.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/parallel/communicator.hpp"

namespace roofbeam::combi {
namespace {

Level parse_level(const std::string& text) {
  Level level;
  for (const std::string& item : split_list(text))
    level.push_back(to_int(parse_integer(item, 0, highest_level)));
  return level;
}

void parse_failures(const std::string& text, bool kills, std::vector<Failure>& failures) {
  std::erase_if(failures, [&](const Failure& failure) { return failure.kills == kills; });
  for (const std::string& item : split_list(text)) {
    const std::size_t at = item.find('@');
    if (at == std::string::npos) throw InputError(fmt::format("'{}' is not of the form RANK@STEP", item));
    failures.push_back({parse_integer(item.substr(0, at), 0, Index{1} << 31),
                        parse_integer(item.substr(at + 1), 0, most_steps), kills});
  }
}

Json describe_failures(const std::vector<Failure>& failures, bool kills) {
  Json described = Json::array();
  for (const Failure& failure : failures) {
    if (failure.kills == kills) described.push_back(fmt::format("{}@{}", failure.rank, failure.step));
  }
  return described;
}

}  // namespace

std::vector<Option> SolverOptions::options() {
  return {
      {"lmin", "L1,L2,...", "The coarsest level along each axis, or one for all [3]",
       [this](const std::string& text) { lmin = parse_level(text); }},
      {"lmax", "L1,L2,...", "The finest [lmin + 4, in three dimensions]",
       [this](const std::string& text) { lmax = parse_level(text); }},
      {"grids", "WHICH", "nonzero, or all of the index set, as spares for recovery [nonzero]",
       choice_into(choices.grids, grid_choice_names)},
      {"groups", "G1,G2,...", "Sizes of the process groups, or decompositions such as 2x2x1 [chosen]",
       [this](const std::string& text) { choices.groups = text; }},
      {"assign", "HOW", "Grids to groups by cost, or round-robin [cost]",
       choice_into(choices.assignment, assignment_names)},
      {"variant", "V", "1 gathers grids, 2 gathers surpluses, 3 sums on all ranks [2]",
       [this](const std::string& text) {
         choices.variant = static_cast<Variant>(parse_integer(text, 1, 3));
       }},
      {"combine-every", "M", "Steps between combinations, or 0 for one at the end [1]",
       integer_into(combine_every, 0, most_steps)},
      {"recovery", "HOW", "From lost ranks: recompute, coefficients or none [recompute, if any can be lost]",
       choice_into(recovery, recovery_names)},
      {"fail", "RANK@STEP,...", "Lose that rank at that step",
       [this](const std::string& text) { parse_failures(text, false, choices.failures); }},
      {"kill", "RANK@STEP,...", "The same by really killing it, which needs ULFM",
       [this](const std::string& text) { parse_failures(text, true, choices.failures); }}};
}

Scheme SolverOptions::scheme(bool periodic) const {
  Level coarsest = lmin;
  Level finest = lmax;
  if (coarsest.empty() && finest.empty()) coarsest = {3, 3, 3};
  for (std::size_t axis = 0; lmin.empty() && axis < lmax.size(); ++axis)
    coarsest.push_back(std::min(3, finest[axis]));
  for (std::size_t axis = 0; lmax.empty() && axis < coarsest.size(); ++axis)
    finest.push_back(std::min(highest_level, coarsest[axis] + 4));
  if (coarsest.size() == 1) coarsest = Level(finest.size(), coarsest.front());
  if (finest.size() == 1) finest = Level(coarsest.size(), finest.front());
  return {coarsest, finest, periodic, {"--lmin", "--lmax"}};
}

Choices SolverOptions::resolve(Index ranks, Index steps, bool is_dry_run) const {
  Choices resolved = choices;
  const bool has_ulfm = !is_dry_run && Communicator::survives_lost_ranks();
  resolved.recovery =
      recovery.value_or(has_ulfm || !resolved.failures.empty() ? Recovery::recompute : Recovery::none);
  check_failures(resolved, ranks, steps);
  if (std::ranges::any_of(resolved.failures, &Failure::kills) && !has_ulfm && !is_dry_run)
    throw InputError(
        "the option --kill needs Open MPI 5 and 'mpirun --with-ft ulfm'. The option --fail works on any MPI");
  return resolved;
}

Json SolverOptions::parameters(const Scheme& scheme, const Choices& resolved,
                               const std::vector<Group>& groups) const {
  Level finest;
  for (const AxisLevels& axis : scheme.axes()) finest.push_back(axis.finest);
  return {{"lmin", scheme.levels().front()},
          {"lmax", finest},
          {"grids", name_of(resolved.grids, grid_choice_names)},
          {"groups", describe_groups(groups)},
          {"assign", name_of(resolved.assignment, assignment_names)},
          {"variant", static_cast<int>(resolved.variant)},
          {"combine_every", steps_between_combinations()},
          {"recovery", name_of(resolved.recovery, recovery_names)},
          {"fail", describe_failures(resolved.failures, false)},
          {"kill", describe_failures(resolved.failures, true)}};
}

}  // namespace roofbeam::combi
