#include "common/poisson/problem_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace roofbeam::poisson {
namespace {

double parse_length(std::string_view text) { return parse_real(text, shortest_length, longest_length); }
Boundary parse_boundary(std::string_view text) { return parse_choice<Boundary>(text, boundary_names); }

/// Dirichlet walls on both sides of a single cell draw u towards zero, which a plane's user does not expect.
void refuse_unmeant_walls(const Problem& problem, const std::vector<Index>& shape) {
  if (!problem.has(Boundary::dirichlet) || std::ranges::min(shape) > 1) return;
  std::vector<std::string_view> flat(shape.size());
  std::ranges::transform(shape, flat.begin(),
                         [](Index cells) { return cells == 1 ? "periodic" : "dirichlet"; });
  throw InputError(fmt::format(
      "the shape ({}) has an axis of one cell, which may or may not be meant to have walls. For a plane or a "
      "line, give --bc {}, or leave that axis out. For a thin box with walls, give --bc {}",
      fmt::join(shape, ", "), fmt::join(flat, ","),
      fmt::join(std::vector<std::string_view>(shape.size(), "dirichlet"), ",")));
}

}  // namespace

std::vector<Option> ProblemOptions::options() {
  return {
      {"length", "L|LX,LY[,LZ]", "Sides of the box [1]", list_into(lengths_, parse_length)},
      {"bc", "B|BX,BY[,BZ]",
       fmt::format("periodic, dirichlet or neumann [{}]", name_of(default_boundary_, boundary_names)),
       list_into(boundaries_, parse_boundary)},
      {"subtract-mean", "", "Take any mean off f, where there are Neumann walls and no Dirichlet one",
       [this](const std::string& /*text*/) { subtracts_mean_ = true; }},
  };
}

Problem ProblemOptions::problem(const std::vector<Index>& shape) const {
  if (shape.empty() || shape.size() > 3)
    throw InputError(fmt::format("a grid has one to three axes, and this has {}", shape.size()));
  Problem problem;
  const std::vector lengths = for_axes("length", lengths_, 1.0, shape.size());
  const std::vector boundaries = for_axes("bc", boundaries_, default_boundary_, shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    problem.axes[axis] = {shape[axis], lengths[axis], boundaries[axis]};
  problem.checked();
  if (boundaries_.size() != shape.size()) refuse_unmeant_walls(problem, shape);
  return problem;
}

Json ProblemOptions::parameters(const Problem& problem) const {
  Json parameters{{"size", problem.shape()}};
  for (const Axis& axis : problem.axes) {
    parameters["length"].push_back(axis.length);
    parameters["bc"].push_back(name_of(axis.boundary, boundary_names));
  }
  parameters["subtract_mean"] = subtracts_mean_ ? Json(true) : Json();
  return parameters;
}

}  // namespace roofbeam::poisson
