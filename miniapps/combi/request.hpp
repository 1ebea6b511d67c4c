#pragma once

#include "common/base/option.hpp"
#include "miniapps/combi/solver.hpp"
#include "miniapps/combi/tasks.hpp"

namespace roofbeam::combi {

enum class TaskKind : std::uint8_t { interpolate, advection };
inline constexpr std::array<std::string_view, 2> task_names{"interpolate", "advection"};

/// What the options ask for, with the defaults filled in.
struct Request {
  Scheme scheme;
  TaskKind kind;
  Function function;
  Index steps;
  double end_time;
  double diffusivity;
  Index combine_every;
  std::vector<double> at;
  Choices choices;

  std::unique_ptr<KnownTask> make_task() const;
  Json parameters(const std::vector<Group>& groups) const;
};

class RequestOptions {
 public:
  std::vector<Option> options();
  /// Throws InputError.
  Request resolve(Index ranks, bool is_dry_run) const;

 private:
  Scheme resolve_scheme() const;
  Index resolve_steps(const Scheme& scheme) const;
  Choices resolve_choices(Index ranks, Index steps, bool is_dry_run) const;

  Level lmin_;
  Level lmax_;
  TaskKind kind_ = TaskKind::interpolate;
  std::optional<Function> function_;
  std::optional<Index> steps_;
  std::optional<double> end_time_;
  std::optional<double> diffusivity_;
  std::optional<Index> combine_every_;
  std::vector<double> at_;
  std::optional<Recovery> recovery_;
  Choices choices_;
};

/// Their decompositions.
std::vector<std::string> describe_groups(const std::vector<Group>& groups);

}  // namespace roofbeam::combi
