#pragma once

#include <fmt/format.h>

#include "common/base/option.hpp"
#include "common/poisson/problem.hpp"

namespace roofbeam::poisson {

/// The options that state a Poisson problem on a grid of a known shape.
class ProblemOptions {
 public:
  explicit ProblemOptions(Boundary default_boundary) : default_boundary_(default_boundary) {}

  std::vector<Option> options();
  /// For one to three axes. The problem's further ones are periodic, with one cell. Throws InputError.
  Problem problem(const std::vector<Index>& shape) const;
  bool subtracts_mean() const { return subtracts_mean_; }
  Json parameters(const Problem& problem) const;

 private:
  Boundary default_boundary_;
  std::vector<double> lengths_;  ///< These two are as given: no value, one for all axes, or one for each.
  std::vector<Boundary> boundaries_;
  bool subtracts_mean_ = false;
};

/// Assigns a list of values for up to three axes.
template <class Value>
auto list_into(std::vector<Value>& values, Value (*parse)(std::string_view)) {
  return [&values, parse](const std::string& text) {
    values.clear();
    const std::vector<std::string> items = split_list(text);
    try {
      for (const std::string& item : items) values.push_back(parse(item));
    } catch (const InputError& error) {
      if (items.size() != 2) throw;
      // As in 0,5, which may be meant as one number.
      throw InputError(fmt::format("{}. Commas separate the values of up to three axes", error.what()));
    }
    if (values.size() > 3)
      throw InputError(fmt::format("'{}' needs one value, or one for each of up to three axes", text));
  };
}

/// An option's values, for each axis.
template <class Value>
std::vector<Value> for_axes(std::string_view option, const std::vector<Value>& given, Value fallback,
                            std::size_t axes) {
  if (given.size() <= 1) return std::vector(axes, given.empty() ? fallback : given.front());
  if (given.size() == axes) return given;
  constexpr std::array needs{"one value for a line", "one value, or two for a plane", "one value, or three"};
  throw InputError(fmt::format("--{} has {} values, and needs {}: the field is {}-D", option, given.size(),
                               needs[axes - 1], axes));
}

}  // namespace roofbeam::poisson
