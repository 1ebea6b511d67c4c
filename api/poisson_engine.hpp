#pragma once

// What the two Poisson solvers share: the caller's axes, boxes and arrays.

#include "api/caller_grid.hpp"
#include "api/engine.hpp"
#include "api/gpu_room.hpp"
#include "common/measure/transfers.hpp"
#include "common/parallel/redistribution.hpp"
#include "common/poisson/problem_options.hpp"

namespace roofbeam {

class PoissonEngine : public Engine {
 public:
  using Values = std::span<const double>;

  const CallerGrid& grid() const { return grid_; }
  const std::vector<Range>& box() const { return box_; }
  Index cells() const { return volume(grid_.for_solver(box_, Range{0, 1})); }

  void solve(Values f, std::span<double> u, std::optional<Values> guess);

 protected:
  PoissonEngine(std::string app, MPI_Comm comm, poisson::Boundary default_boundary)
      : Engine(std::move(app), comm), problem_options_(default_boundary) {}

  // A constructor calls these two, and between them makes its solver for `problem()`.
  void state_problem(const std::vector<Index>& shape, const Options& given,
                     const std::vector<Option>& solver_options);
  void join_boxes(const std::vector<Range>& callers_box, const Box& solvers_box);

  /// In the solver's axes, as are `problem_parameters`.
  const poisson::Problem& problem() const { return problem_; }
  Json problem_parameters() const;

  /// Throws InputError if f must not have this mean. Collective.
  void accept_mean(Values f, double mean);
  /// Hands a field of the caller's to `take`, as the values of the solver's box.
  void take_coefficient(Values k, const std::function<void(Values)>& take);

  /// The arrays are the solver's box in the memory of its device, and of just that size. f does not overlap
  /// u. The guess is u itself or does not overlap it. It calls `accept_mean` as soon as it knows the mean of
  /// f. Throws InputError if f or the guess is not finite.
  virtual void solve_in_own_boxes(Values f, std::span<double> u, std::optional<Values> guess) = 0;

 private:
  struct NamedValues {
    std::string_view name;
    Values values;
  };

  void require_on_host(std::span<const NamedValues> arrays) const;
  /// Checks the sizes, and returns what moves such arrays: nothing if they are the solver's own boxes.
  Redistribution* route_of(std::span<const NamedValues> arrays, bool needs_room);
  std::span<double> room(Buffer<double>& buffer) const;
  void solve_and_check(Values f, std::span<double> u, std::optional<Values> guess);
  void solve_on_device(Values f, std::span<double> u, std::optional<Values> guess);
  void solve_on_cpu(Values f, std::span<double> u, std::optional<Values> guess);
  void solve_on_gpu(Values f, std::span<double> u, std::optional<Values> guess);
  /// A copy, unless they lie on the host.
  HostValues for_host(Values values);

  poisson::ProblemOptions problem_options_;
  poisson::Problem problem_;
  CallerGrid grid_;
  std::vector<Range> box_;
  Box solvers_box_;
  std::optional<Redistribution> from_tiles_;
  std::optional<Redistribution> from_whole_;
  Buffer<double> own_f_;
  Buffer<double> own_u_;
  bool has_room_ = false;
  GpuRoom f_on_gpu_;
  GpuRoom u_on_gpu_;
  GpuRoom guess_on_gpu_;
};

}  // namespace roofbeam
