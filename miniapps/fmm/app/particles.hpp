#pragma once

// One rank's run of the requested sources and targets, with their results. All is collective.

#include "common/parallel/communicator.hpp"
#include "common/poisson/built_in.hpp"
#include "miniapps/fmm/app/request.hpp"

namespace roofbeam::fmm {

class Particles {
 public:
  /// Throws InputError.
  Particles(const Request& request, const Communicator& world);

  Strided sources() const { return {sources_.data(), std::ssize(sources_) / 4, 4}; }
  Strided charges() const { return {sources_.empty() ? nullptr : &sources_[3], sources().count, 4}; }
  Strided targets() const {
    return request_.is_mutual() ? sources() : Strided{targets_.data(), std::ssize(targets_) / 3, 3};
  }
  std::span<double> results() const { return results_.span(); }
  Index all_sources() const { return all_sources_; }
  Index all_targets() const { return all_targets_; }

  /// The range of the potential or of u, for the record.
  Json describe_results() const;
  void write_results() const;

 private:
  void place_cells();
  Box slab() const;
  poisson::BuiltInProblem bump() const;
  /// The potential, or for a right-hand side u.
  Array solution() const;

  const Request& request_;
  const Communicator& world_;
  Index cells_;  ///< Along each axis of a Poisson problem.
  std::vector<double> read_sources_;
  Array made_sources_;
  std::span<const double> sources_;  ///< One of those two.
  std::vector<double> targets_;
  Array results_;
  Index all_sources_ = 0;
  Index all_targets_ = 0;
  double rhs_mean_ = 0;
};

}  // namespace roofbeam::fmm
