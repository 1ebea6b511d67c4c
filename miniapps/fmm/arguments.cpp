#include "miniapps/fmm/arguments.hpp"

#include <fmt/format.h>

#include "common/base/errors.hpp"
#include "common/system/array.hpp"

namespace roofbeam::fmm {

void require_rows(const Strided& rows, Index width, std::string_view name) {
  if (rows.count < 0) throw InputError(fmt::format("the number of {} is {}", name, rows.count));
  if (rows.count > 0 && rows.first == nullptr)
    throw InputError(fmt::format("the {} are at a null pointer", name));
  if (width > 1 && rows.count > 1 && std::abs(rows.stride) < width)
    throw InputError(fmt::format("the {} have a stride of {}, too short for {}", name, rows.stride,
                                 width == 3 ? "x, y and z" : "x, y, z and q"));
}

void require_charges(const Strided& charges, Index sources) {
  require_rows(charges, 1, "charges");
  if (charges.count != sources)
    throw InputError(fmt::format("there are {} charges for {} sources", charges.count, sources));
}

void require_results(Index values, Index targets) {
  if (values != 4 * targets)
    throw InputError(
        fmt::format("the results have room for {} values, and {} targets need four each", values, targets));
}

void require_results(std::span<const double> potential, std::span<const double> gradient, Index targets) {
  const auto require = [targets](std::string_view name, std::span<const double> values, Index width) {
    if (!values.empty() && std::ssize(values) != width * targets)
      throw InputError(fmt::format("the {} has room for {} values, and {} targets need {}", name,
                                   values.size(), targets, width * targets));
  };
  require("potential", potential, 1);
  require("gradient", gradient, 3);
  if (targets > 0 && potential.empty() && gradient.empty())
    throw InputError("there is room for neither the potential nor the gradient");
  if (overlap(potential, gradient)) throw InputError("the potential and the gradient overlap");
}

Extent valid_extent(const Communicator& world, const Extent& mine) {
  const auto& [low, high, is_valid] = mine;
  std::array greatest{-low[0], -low[1], -low[2], high[0], high[1], high[2], is_valid ? 0.0 : 1.0};
  world.all_reduce(greatest, Reduction::max);
  if (greatest.back() > 0)
    throw InputError(fmt::format("a coordinate is not a number, or beyond {:g}", largest_magnitude));
  return {{-greatest[0], -greatest[1], -greatest[2]}, {greatest[3], greatest[4], greatest[5]}};
}

}  // namespace roofbeam::fmm
