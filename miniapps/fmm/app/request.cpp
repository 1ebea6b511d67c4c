#include "miniapps/fmm/app/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/app/mini_app.hpp"
#include "common/io/files.hpp"

namespace roofbeam::fmm {
namespace {

constexpr Index default_particles = 50'000;
constexpr Index most_particles = 100'000'000'000'000;

RowFile open_rows(const std::string& path, bool has_charges, const std::optional<GivenColumns>& given,
                  std::string_view remedy) {
  try {
    return {path, {has_charges, given.value_or(GivenColumns{}), largest_magnitude}};
  } catch (const UnclearColumns& error) {
    throw InputError(fmt::format("{}. {}", error.what(), remedy));
  }
}

/// The same file has the same columns. Another of its shape may have them too, or the usual ones.
RowFile open_targets(const Request& request) {
  constexpr std::string_view remedy =
      "Give its columns by number or name, as in --target-columns x=2,y=3,z=4";
  const std::optional<RowFile>& sources = request.source_file;
  if (!sources || request.target_columns)
    return open_rows(request.targets, false, request.target_columns, remedy);
  RowFile like_sources = sources->without_charges();
  if (same_file(request.input, request.targets)) return like_sources;
  RowFile file = open_rows(request.targets, false, std::nullopt, remedy);
  const ColumnMap& map = file.columns();
  if (request.columns && map.is_assumed && map.file_columns == like_sources.columns().file_columns &&
      map.columns != like_sources.columns().columns) {
    throw InputError(
        fmt::format("'{}' does not name its columns, which may be {} or, as in --columns, {}. {}",
                    request.targets, map.by_number(), like_sources.columns().by_number(), remedy));
  }
  return file;
}

Json columns_parameter(const std::optional<RowFile>& file) {
  return file ? Json(file->columns().by_number()) : Json();
}

void refuse_without(bool one, std::string_view one_name, const std::string& file,
                    std::string_view file_name) {
  if (one && file.empty()) throw InputError(fmt::format("--{} needs --{}", one_name, file_name));
}

void refuse_both(bool one, std::string_view one_name, bool other, std::string_view other_name) {
  if (one && other)
    throw InputError(fmt::format("--{} and --{} cannot be used together", one_name, other_name));
}

}  // namespace

std::vector<Option> Request::options() {
  const std::vector<Option> own{
      {"particles", "N", fmt::format("Built-in particles [{}]", default_particles),
       integer_into(particles, 1, most_particles)},
      {"distribution", "NAME", "Of those: cube, sphere or plummer [cube]",
       choice_into(distribution, distribution_names)},
      file_option("input", "Read x, y, z, q from a .npy array, a table, PQR, XYZ or a LAMMPS dump", input),
      {"columns", "MAP", "Its columns, by number from 1 or by name: x=2,y=3,z=4,q=mass [from its header]",
       [this](const std::string& text) { columns = parse_given_columns(text); }},
      {"charge", "Q", "Give each of its rows this charge [from a column]",
       real_into(charge, -largest_magnitude, largest_magnitude)},
      file_option("targets", "Read rows of x, y, z likewise [the sources]", targets),
      {"target-columns", "MAP", "Their columns, as for --columns [from their header]",
       [this](const std::string& text) { target_columns = parse_given_columns(text); }},
      file_option("rhs", "Solve the periodic Poisson problem for f in a cubic .npy array", rhs),
      {"size", "N", "Solve that problem for the built-in bump on N^3 cells", integer_into(size, 1, 40'000)},
      file_option("output", "Write rows of the potential and its gradient, or u, as a .npy array", output),
      {"length", "L", "The side of the box of --rhs or --size [1]",
       [this](const std::string& text) { length = parse_side(text); }}};
  return joined({own, solver.options()});
}

void Request::open_particle_files() {
  refuse_without(columns.has_value(), "columns", input, "input");
  refuse_without(charge.has_value(), "charge", input, "input");
  refuse_without(target_columns.has_value(), "target-columns", targets, "targets");
  refuse_both(charge.has_value(), "charge", columns && !columns->back().empty(), "columns with q");
  if (!input.empty()) {
    source_file =
        open_rows(input, !charge, columns,
                  charge ? "Give its columns by number or name, as in --columns x=2,y=3,z=4"
                         : "Give its columns by number or name, as in --columns x=2,y=3,z=4,q=5. If it "
                           "has no charges, --charge gives all the same one");
  }
  if (!targets.empty()) target_file = open_targets(*this);
}

void Request::resolve() {
  refuse_both(size.has_value(), "size", !rhs.empty(), "rhs");
  const bool is_grid = size || !rhs.empty();
  const char* const grid_option = size ? "size" : "rhs";
  refuse_both(!input.empty(), "input", is_grid, grid_option);
  refuse_both(!targets.empty(), "targets", is_grid, grid_option);
  refuse_both(particles.has_value(), "particles", !is_built_in(), is_grid ? grid_option : "input");
  refuse_both(distribution.has_value(), "distribution", !is_built_in(), is_grid ? grid_option : "input");
  open_particle_files();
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
  if (length && solver.choices.period && length != solver.choices.period)
    throw InputError("--length and --periodic give different sides");
  length = length.value_or(solver.choices.period.value_or(1));
  solver.choices.period = 1;  // The solution is scaled afterwards.
}

Index Request::likely_sources() const {
  if (source_file) return source_file->likely_rows();
  if (size) return *size * *size * *size;
  return particles.value_or(default_particles);
}

Json Request::parameters(const Json& of_solver) const {
  Json all{
      {"particles", of_solver.at("particles")},
      {"distribution",
       is_built_in() ? Json(name_of(distribution.value_or(Distribution::cube), distribution_names)) : Json()},
      {"input", file_parameter(input)},
      {"columns", columns_parameter(source_file)},
      {"charge", or_null(charge)},
      {"targets", file_parameter(targets)},
      {"target_columns", columns_parameter(target_file)},
      {"size", or_null(size)},
      {"rhs", file_parameter(rhs)},
      {"output", file_parameter(output)},
      {"length", or_null(length)}};
  all.update(of_solver);
  if (length) all["periodic"] = *length;
  return all;
}

}  // namespace roofbeam::fmm
