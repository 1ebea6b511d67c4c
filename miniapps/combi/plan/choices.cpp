#include "miniapps/combi/plan/choices.hpp"

#include <fmt/format.h>

#include <set>

#include "common/base/errors.hpp"
#include "miniapps/combi/plan/footprints.hpp"

namespace roofbeam::combi {
namespace {

std::vector<Group> groups_on(const Scheme& scheme, const std::function<double(int)>& cost,
                             const Choices& choices, Index ranks, bool may_idle) {
  const std::vector<int> grids = chosen_grids(scheme, choices.grids);
  const auto with_grids = [&](std::vector<Group> groups) {
    assign_grids(grids, choices.assignment, cost, groups);
    return groups;
  };
  Footprints footprints(scheme, grids, choices);
  if (!choices.groups.empty()) {
    return with_grids(parse_groups(choices.groups, scheme, ranks, [&](Index size) {
      return may_idle ? footprints.split(size, ranks) : decompose(scheme, size);
    }));
  }
  // A second group keeps the solution that the first loses.
  const Index fewest = std::min<Index>(ranks, choices.recovery == Recovery::none ? 1 : 2);
  std::vector<Group> on_all = with_grids(choose_groups(scheme, ranks, std::ssize(grids), fewest));
  if (!may_idle) return on_all;
  std::vector<Group> better =
      footprints.better_than(on_all, fewest, most_chosen_groups(std::ssize(grids), fewest));
  return better.empty() ? on_all : with_grids(std::move(better));
}

/// A rank that is told to fail must have something to lose, and a working one must be left.
bool allow_failures(const std::vector<Group>& groups, const std::vector<Failure>& failures) {
  if (failures.empty()) return true;
  const std::vector<Index> working = working_ranks(groups);
  const auto works = [&](const Failure& failure) {
    return std::ranges::binary_search(working, failure.rank);
  };
  return failures.size() < working.size() && std::ranges::all_of(failures, works);
}

}  // namespace

void check_failures(const Choices& choices, Index ranks, Index steps) {
  std::set<Index> failing;
  for (const Failure& failure : choices.failures) {
    const std::string named = fmt::format("the loss of rank {} at step {}", failure.rank, failure.step);
    if (failure.rank < 0 || failure.step < 0) throw InputError(fmt::format("{}: both count from 0", named));
    if (failure.rank >= ranks) throw InputError(fmt::format("{}: the last rank is {}", named, ranks - 1));
    if (failure.step > steps) throw InputError(fmt::format("{}: the last step is {}", named, steps));
    if (!failing.insert(failure.rank).second)
      throw InputError(fmt::format("{}: that rank is lost twice", named));
    if (std::ssize(failing) == ranks) throw InputError(fmt::format("{} would leave no rank", named));
    if (choices.recovery == Recovery::none)
      throw InputError(fmt::format("{} needs a recovery other than none", named));
  }
}

std::vector<int> chosen_grids(const Scheme& scheme, GridChoice choice) {
  std::vector<int> grids;
  for (int member = 0; member < std::ssize(scheme.levels()); ++member) {
    if (choice == GridChoice::all || scheme.coefficients()[member] != 0) grids.push_back(member);
  }
  return grids;
}

std::vector<Group> arrange_groups(const Scheme& scheme, const std::function<double(int)>& cost,
                                  const Choices& choices, Index ranks) {
  if (ranks < 1) throw InputError(fmt::format("the groups need at least one rank, and have {}", ranks));
  std::vector<Group> groups = groups_on(scheme, cost, choices, ranks, ranks > 1);
  return allow_failures(groups, choices.failures) ? groups : groups_on(scheme, cost, choices, ranks, false);
}

}  // namespace roofbeam::combi
