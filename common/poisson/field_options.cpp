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
}  // namespace

NpyHeader FieldOptions::add_field(const std::string& path) {
  NpyHeader header = read_npy_header(path);
  const std::vector<Index>& shape = header.shape;
  const auto is_allowed = [](Index cells) { return cells >= 1 && cells <= most_cells_per_axis; };
  if (shape.empty() || shape.size() > 3 || !std::ranges::all_of(shape, is_allowed)) {
    throw InputError(
        fmt::format("'{}' has shape ({}), and a field needs one to three dimensions of 1 to {} cells each",
                    path, fmt::join(shape, ", "), most_cells_per_axis));
  }
  if (shape_.empty()) {
    shape_ = sizes_.size() == 1 ? std::vector(shape.size(), sizes_.front()) : sizes_;
    shape_source_ = "--size";
  }
  if (!shape_.empty() && shape_ != shape) {
    throw InputError(fmt::format("'{}' has shape ({}), which contradicts {} with ({})", path,
                                 fmt::join(shape, ", "), shape_source_, fmt::join(shape_, ", ")));
  }
  shape_ = shape;
  shape_source_ = fmt::format("'{}'", path);
  return header;
}

std::vector<Option> FieldOptions::options() {
  return joined(
      {{{"size", "N|NX,NY,NZ",
         fmt::format("Cells along each axis [{}, or the shape of --rhs]", default_cells),
         list_into(sizes_, parse_cells)}},
       stated_.options(),
       {{"problem", "NAME", "Built in: modes, or bump to show the error of the grid [modes]",
         choice_into(example_, example_names)},
        file_option("rhs", "Read f from a .npy array of one to three dimensions [a built-in problem]", rhs_),
        file_option("output", "Write u as a .npy array", output_)}});
}

void FieldOptions::resolve() {
  if (!rhs_.empty() && example_) throw InputError("--problem and --rhs cannot be used together");
  if (!rhs_.empty()) rhs_header_ = add_field(rhs_);
  if (shape_.empty()) shape_ = for_axes("size", sizes_, default_cells, 3);
  problem_ = stated_.problem(shape_);
}

Json FieldOptions::parameters() const {
  Json parameters = stated_.parameters(problem_);
  parameters["problem"] = rhs_.empty() ? Json(name_of(example(), example_names)) : Json();
  parameters["rhs"] = file_parameter(rhs_);
  parameters["output"] = file_parameter(output_);
  return parameters;
}

}  // namespace roofbeam::poisson
