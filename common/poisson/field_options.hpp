#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/option.hpp"
#include "common/io/npy_header.hpp"
#include "common/poisson/problem_options.hpp"

namespace roofbeam::poisson {

/// A program's options for a Poisson problem: those of the library, and its size and files.
class FieldOptions {
 public:
  explicit FieldOptions(Boundary default_boundary) : stated_(default_boundary) {}

  std::vector<Option> options();
  /// For a further field of the same shape, before `resolve`. Throws InputError.
  NpyHeader add_field(const std::string& path);
  /// Takes the size from the right-hand side's header, if there is one, and checks the limits. Throws
  /// InputError.
  void resolve();

  const Problem& problem() const { return problem_; }
  /// Of f, k and u, in one to three dimensions. The problem's further axes are periodic, with one cell.
  const std::vector<Index>& file_shape() const { return shape_; }
  bool subtracts_mean() const { return stated_.subtracts_mean(); }
  Example example() const { return example_.value_or(Example::modes); }
  const std::string& rhs() const { return rhs_; }
  const NpyHeader& rhs_header() const { return rhs_header_; }
  const std::string& output() const { return output_; }
  Json parameters() const;

 private:
  ProblemOptions stated_;
  Problem problem_;
  std::vector<Index> sizes_;  ///< As given: no value, one for all axes, or one for each.
  std::vector<Index> shape_;
  std::string shape_source_;
  std::optional<Example> example_;
  std::string rhs_;
  NpyHeader rhs_header_;
  std::string output_;
};

}  // namespace roofbeam::poisson
