#include "common/poisson/field_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/base/text.hpp"

namespace roofbeam::poisson {
namespace {

constexpr Index default_cells = 64;

Index parse_cells(std::string_view text) { return parse_integer(text, 1, most_cells_per_axis); }
double parse_length(std::string_view text) { return parse_real(text, shortest_length, longest_length); }
Boundary parse_boundary(std::string_view text) { return parse_choice<Boundary>(text, boundary_names); }

}  // namespace

NpyHeader FieldOptions::add_field(const std::string& path) {
  NpyHeader header = read_npy_header(path);
  const auto is_allowed = [](Index cells) { return cells >= 1 && cells <= most_cells_per_axis; };
  if (header.shape.size() != 3 || !std::ranges::all_of(header.shape, is_allowed)) {
    throw InputError(fmt::format(
        "'{}' has shape ({}), and a field needs three dimensions of 1 to {} cells each{}", path,
        fmt::join(header.shape, ", "), most_cells_per_axis,
        header.shape.size() == 2 ? ". Save a plane with shape (1, NY, NZ), and make x periodic" : ""));
  }
  const Shape shape{header.shape[0], header.shape[1], header.shape[2]};
  if (size_ && *size_ != shape) {
    throw InputError(fmt::format("'{}' has shape ({}), which contradicts {} with ({})", path,
                                 fmt::join(shape, ", "), size_source_, fmt::join(*size_, ", ")));
  }
  size_ = shape;
  size_source_ = fmt::format("'{}'", path);
  return header;
}

FieldOptions::FieldOptions(Boundary default_boundary) {
  for (Axis& axis : problem_.axes) axis.boundary = default_boundary;
}

std::vector<Option> FieldOptions::options() {
  const auto each_axis = [this](auto member, auto parse) {
    return [=, this](const std::string& text) {
      const auto values = parse_per_axis(text, parse);
      for (int axis = 0; axis < 3; ++axis) problem_.axes[axis].*member = values[axis];
    };
  };
  return {
      {"size", "N|NX,NY,NZ", fmt::format("Cells along each axis [{}, or the shape of --rhs]", default_cells),
       [this](const std::string& text) { size_ = parse_per_axis(text, parse_cells); }},
      {"length", "L|LX,LY,LZ", "Sides of the box [1]", each_axis(&Axis::length, parse_length)},
      {"bc", "B|BX,BY,BZ",
       fmt::format("periodic, dirichlet or neumann [{}]", name_of(problem_.axes[0].boundary, boundary_names)),
       each_axis(&Axis::boundary, parse_boundary)},
      {"problem", "NAME", "Built in: modes, or bump to show the error of the grid [modes]",
       choice_into(example_, example_names)},
      file_option("rhs", "Read f from a .npy array of shape (NX, NY, NZ) [a built-in problem]", rhs_),
      file_option("output", "Write u as a .npy array", output_),
  };
}

void FieldOptions::resolve() {
  if (!rhs_.empty() && example_) throw InputError("--problem and --rhs cannot be used together");
  if (!rhs_.empty()) rhs_header_ = add_field(rhs_);
  const Shape shape = size_.value_or(Shape{default_cells, default_cells, default_cells});
  if (shape[0] * shape[1] > most_cells / shape[2]) {
    throw InputError(fmt::format("--size {} does not fit in any memory: the limit is {} cells",
                                 fmt::join(shape, ","), most_cells));
  }
  for (int axis = 0; axis < 3; ++axis) problem_.axes[axis].cells = shape[axis];
}

Json FieldOptions::parameters() const {
  Json parameters{{"size", problem_.shape()}};
  for (const Axis& axis : problem_.axes) {
    parameters["length"].push_back(axis.length);
    parameters["bc"].push_back(name_of(axis.boundary, boundary_names));
  }
  parameters["problem"] = rhs_.empty() ? Json(name_of(example(), example_names)) : Json();
  parameters["rhs"] = file_parameter(rhs_);
  parameters["output"] = file_parameter(output_);
  return parameters;
}

}  // namespace roofbeam::poisson
