#include "miniapps/fmm/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/app/mini_app.hpp"
#include "common/poisson/problem.hpp"

namespace roofbeam::fmm {
namespace {

constexpr Index default_particles = 50'000;
constexpr Index most_particles = 100'000'000'000'000;

TableColumns columns_of(bool are_sources) {
  TableColumns columns{.largest_magnitude = largest_magnitude};
  for (const std::string axis : {"x", "y", "z"})
    columns.names.push_back(
        {axis, "pos_" + axis, "pos" + axis, axis + "_pos", "position_" + axis, "coord_" + axis, "r" + axis});
  if (are_sources) columns.names.push_back({"q", "charge", "mass", "m", "weight", "strength"});
  // A file of sources serves for targets too.
  columns.most_extra = are_sources ? 0 : 1;
  return columns;
}

void refuse_both(bool one, std::string_view one_name, bool other, std::string_view other_name) {
  if (one && other)
    throw InputError(fmt::format("--{} and --{} cannot be used together", one_name, other_name));
}

double parse_side(const std::string& text) {
  const auto sides = parse_per_axis(text, [](std::string_view side) {
    return parse_real(side, poisson::shortest_length, poisson::longest_length);
  });
  if (sides[0] != sides[1] || sides[0] != sides[2]) throw InputError(fmt::format("'{}' is not a cube", text));
  return sides[0];
}

}  // namespace

std::vector<Option> Request::options() {
  return {
      {"particles", "N", fmt::format("Built-in particles [{}]", default_particles),
       integer_into(particles, 1, most_particles)},
      {"distribution", "NAME", "Of those: cube, sphere or plummer [cube]",
       choice_into(distribution, distribution_names)},
      file_option("input", "Read rows of x, y, z, q from a .npy array or a text table", input),
      file_option("targets", "Read rows of x, y, z likewise [the sources]", targets),
      file_option("rhs", "Solve the periodic Poisson problem for f in a cubic .npy array", rhs),
      {"size", "N", "Solve that problem for the built-in bump on N^3 cells", integer_into(size, 1, 40'000)},
      file_option("output", "Write rows of the potential and its gradient, or u, as a .npy array", output),
      {"tolerance", "T", "For the relative 2-norm errors of potential and gradient [1e-6]",
       [this](const std::string& text) { choices.tolerance = parse_real(text, least_tolerance, 0.5); }},
      {"periodic", "L", "The side of a periodic cube [free space]",
       [this](const std::string& text) { choices.period = parse_side(text); }},
      {"length", "L", "The side of the box of --rhs or --size [1]",
       [this](const std::string& text) { length = parse_side(text); }},
      {"m2l", "NAME", "compressed, fft (equivalent charges) or taylor (Cartesian) [compressed]",
       choice_into(choices.m2l, models::m2l_names)},
      {"order", "K", "Of the expansions [from the tolerance]",
       integer_into(choices.order, models::lowest_order, 100)},
      {"leaf-size", "Q", "The most points in a leaf [from the cost model]",
       integer_into(choices.leaf_size, 1, 1'000'000)},
      {"precision", "NAME", "single or double, for P2P and M2L [from the tolerance]",
       choice_into(choices.precision, precision_names)}};
}

void Request::resolve() {
  refuse_both(size.has_value(), "size", !rhs.empty(), "rhs");
  const bool is_grid = size || !rhs.empty();
  const char* const grid_option = size ? "size" : "rhs";
  refuse_both(!input.empty(), "input", is_grid, grid_option);
  refuse_both(!targets.empty(), "targets", is_grid, grid_option);
  refuse_both(particles.has_value(), "particles", !is_built_in(), is_grid ? grid_option : "input");
  refuse_both(distribution.has_value(), "distribution", !is_built_in(), is_grid ? grid_option : "input");
  if (!input.empty()) source_file.emplace(input, columns_of(true));
  if (!targets.empty()) target_file.emplace(targets, columns_of(false));
  if (!is_grid) {
    if (length) throw InputError("--length is the box of --rhs or --size; for particles, give --periodic");
    return;
  }
  if (!size) {
    rhs_header = read_npy_header(rhs);
    const std::vector<Index>& shape = rhs_header.shape;
    if (shape.size() != 3 || shape[0] < 1 || shape[1] != shape[0] || shape[2] != shape[0])
      throw InputError(
          fmt::format("'{}' has shape ({}), and --rhs needs a cubic grid", rhs, fmt::join(shape, ", ")));
    size = shape[0];
  }
  if (length && choices.period && length != choices.period)
    throw InputError("--length and --periodic give different sides");
  length = length.value_or(choices.period.value_or(1));
  choices.period = 1;  // The solution is scaled afterwards.
}

Index Request::likely_sources() const {
  if (source_file) return source_file->likely_rows();
  if (size) return *size * *size * *size;
  return particles.value_or(default_particles);
}

Json Request::parameters(const Settings& settings, Index sources) const {
  return {
      {"particles", sources},
      {"distribution",
       is_built_in() ? Json(name_of(distribution.value_or(Distribution::cube), distribution_names)) : Json()},
      {"input", file_parameter(input)},
      {"targets", file_parameter(targets)},
      {"size", or_null(size)},
      {"rhs", file_parameter(rhs)},
      {"output", file_parameter(output)},
      {"tolerance", choices.tolerance},
      {"periodic", or_null(length ? length : choices.period)},
      {"length", or_null(length)},
      {"m2l", name_of(settings.method.m2l, models::m2l_names)},
      {"order", settings.method.order},
      {"leaf_size", settings.leaf_size},
      {"precision", name_of(settings.is_single() ? Precision::single_precision : Precision::double_precision,
                            precision_names)}};
}

}  // namespace roofbeam::fmm
