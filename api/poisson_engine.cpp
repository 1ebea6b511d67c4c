#include "api/poisson_engine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "common/parallel/loops.hpp"
#include "common/poisson/right_hand_side.hpp"
#include "roofbeam/poisson.hpp"

namespace roofbeam {
namespace {

PoissonEngine& as_poisson(Engine& engine) { return static_cast<PoissonEngine&>(engine); }

void copy_field(std::span<const double> from, std::span<double> to, Profiler& profiler) {
  const int team = threads_worth_waking(std::ssize(from), values_worth_a_thread / 4, profiler.threads());
  Region(profiler, "copy_f", Activity::pack).parallel(team, [&](Worker& worker) {
    const Range mine = worker.share({0, std::ssize(from)});
    std::copy_n(from.data() + mine.begin, mine.size(), to.data() + mine.begin);
    worker.count({.bytes = 2 * double_bytes * mine.size()});
  });
}

}  // namespace

void PoissonEngine::state_problem(const std::vector<Index>& shape, const Options& given,
                                  const std::vector<Option>& solver_options) {
  ArrayOrder order = ArrayOrder::c;
  const Option order_option{"array-order", "c|fortran", "Whether the last axis is contiguous, or the first",
                            choice_into(order, array_order_names)};
  // First, since whether an option is refused may depend on the number of axes.
  require_same("shape", fmt::to_string(fmt::join(shape, ",")));
  configure(given, joined({problem_options_.options(), solver_options, {order_option, choice_of_device()}}));
  call([&] {
    const poisson::Problem stated = problem_options_.problem(shape);
    grid_ = {shape, order};
    problem_.axes = grid_.for_solver(stated.axes, poisson::Axis());
  });
}

void PoissonEngine::join_boxes(const std::vector<Range>& callers_box, const Box& solvers_box) {
  solvers_box_ = solvers_box;
  const std::vector<Box> tiles = grid_.gather_tiles(world(), callers_box);
  if (tiles.empty()) {
    // It may be empty along an axis that the caller does not have.
    box_ = grid_.for_caller(volume(solvers_box) == 0 ? Box() : solvers_box);
    return;
  }
  box_ = callers_box;
  const Box& tile = tiles[world().rank()];
  if (world().first_rank_where(tile != solvers_box && volume(tile) + volume(solvers_box) > 0) <
      world().size())
    from_tiles_.emplace(world(), profiler(), tiles, gather_boxes(world(), solvers_box));
}

Json PoissonEngine::problem_parameters() const { return problem_options_.parameters(problem_); }

void PoissonEngine::require_on_host(std::span<const NamedValues> arrays) const {
  for (const auto& [name, values] : arrays) {
    if (lies_on_gpu(target(), values))
      throw InputError(
          fmt::format("{} lies on a GPU, and must then be the solver's own box: make the solver without "
                      "a box and ask it for its own, or give arrays of the host",
                      name));
  }
}

Redistribution* PoissonEngine::route_of(std::span<const NamedValues> arrays, bool needs_room) {
  const auto misfit = [&](Index size) {
    return std::ranges::find_if(arrays,
                                [&](const NamedValues& array) { return std::ssize(array.values) != size; });
  };
  // One reduction finds what is true of any rank.
  std::array<Index, 5> findings{misfit(cells()) != arrays.end() ? 1 : 0,
                                misfit(volume(grid_.whole())) != arrays.end() ? 1 : 0, needs_room ? 1 : 0,
                                std::ssize(arrays), -std::ssize(arrays)};
  world().all_reduce(findings, Reduction::max);
  const auto [misses_box, misses_whole, any_needs_room, most_arrays, minus_fewest] = findings;
  if (most_arrays != -minus_fewest) throw InputError("either all ranks give a first guess, or none");
  if (misses_box != 0 && misses_whole != 0) {
    world().agree([&] {
      if (const auto array = misfit(cells()); array != arrays.end())
        throw InputError(fmt::format("{} has {} values on rank {}, whose box has {} cells", array->name,
                                     array->values.size(), world().rank(), cells()));
    });
  }
  if (misses_box != 0 && !from_whole_)
    from_whole_.emplace(world(), profiler(), std::vector(world().size(), grid_.whole()),
                        gather_boxes(world(), solvers_box_));
  std::optional<Redistribution>& route = misses_box != 0 ? from_whole_ : from_tiles_;
  if (route && target().is_gpu()) world().agree([&] { require_on_host(arrays); });
  if ((route || any_needs_room != 0) && !has_room_) {
    world().agree([&] {
      own_f_.hold(volume(solvers_box_));
      if (route) own_u_.hold(volume(solvers_box_));
    });
    has_room_ = route.has_value();
  }
  return route ? &*route : nullptr;
}

std::span<double> PoissonEngine::room(Buffer<double>& buffer) const {
  return buffer.part({0, volume(solvers_box_)});
}

void PoissonEngine::take_coefficient(Values k, const std::function<void(Values)>& take) {
  outside_job("set_coefficient", [&] {
    if (Redistribution* route = route_of(std::array{NamedValues{"k", k}}, false)) {
      route->to_solver(k, room(own_f_));
      k = room(own_f_);
    }
    try {
      take(k);
    } catch (const InputError&) {
      if (target().is_gpu()) throw;
      world().agree([&] { grid_.require_values("k", solvers_box_, k, true); });
      throw;
    }
  });
}

void PoissonEngine::solve(Values f, std::span<double> u, std::optional<Values> guess) {
  job([&] {
    const std::array<NamedValues, 3> arrays{{{"f", f}, {"u", u}, {"the guess", guess.value_or(Values())}}};
    const bool is_in_place = overlap(f, u) && !target().is_gpu();
    if (Redistribution* route = route_of(std::span(arrays).first(guess ? 3 : 2), is_in_place)) {
      route->to_solver(f, room(own_f_));
      if (guess) route->to_solver(*guess, room(own_u_));
      solve_on_device(room(own_f_), room(own_u_), guess ? std::optional<Values>(room(own_u_)) : std::nullopt);
      route->to_caller(room(own_u_), u);
    } else {
      solve_on_device(f, u, guess);
    }
  });
}

void PoissonEngine::solve_on_device(Values f, std::span<double> u, std::optional<Values> guess) {
  target().is_gpu() ? solve_on_gpu(f, u, guess) : solve_on_cpu(f, u, guess);
}

void PoissonEngine::solve_on_cpu(Values f, std::span<double> u, std::optional<Values> guess) {
  const bool is_in_place = overlap(f, u);
  if (is_in_place) copy_field(f, room(own_f_), profiler());
  if (guess && guess->data() != u.data() && overlap(*guess, u)) {
    std::memmove(u.data(), guess->data(), u.size_bytes());
    guess = u;
  }
  try {
    solve_and_check(is_in_place ? room(own_f_) : f, u, guess);
  } catch (...) {
    if (f.data() == u.data() && is_in_place) std::ranges::copy(room(own_f_), u.begin());  // f is not lost.
    throw;
  }
}

void PoissonEngine::solve_on_gpu(Values f, std::span<double> u, std::optional<Values> guess) {
  const bool is_in_place = overlap(f, u);
  world().agree([&] {
    f = f_on_gpu_.place(target(), f, is_in_place);
    if (guess) guess = guess_on_gpu_.place(target(), *guess, guess->data() != u.data() && overlap(*guess, u));
    u = u_on_gpu_.place(target(), u);
  });
  f_on_gpu_.take(profiler());
  if (guess) guess_on_gpu_.take(profiler());
  try {
    solve_and_check(f, u, guess);
  } catch (...) {
    if (is_in_place) f_on_gpu_.give_back(profiler());  // f is not lost.
    throw;
  }
  u_on_gpu_.give_back(profiler());
}

HostValues PoissonEngine::for_host(Values values) { return {profiler(), memory_of(target().device), values}; }

void PoissonEngine::solve_and_check(Values f, std::span<double> u, std::optional<Values> guess) {
  try {
    solve_in_own_boxes(f, u, guess);
  } catch (const InputError&) {
    // The solver's own message counts along its own axes.
    world().agree([&] { grid_.require_values("f", solvers_box_, for_host(f).fetch(), false); });
    if (guess)
      world().agree(
          [&] { grid_.require_values("the guess", solvers_box_, for_host(*guess).fetch(), false); });
    throw;
  }
}

void PoissonEngine::accept_mean(Values f, double mean) {
  if (problem_options_.subtracts_mean() || !poisson::needs_zero_mean(problem_)) return;
  if (target().is_gpu()) {
    // A few values mostly settle it, and all would take longer to fetch than the solve.
    constexpr std::size_t few = 1 << 13;
    const Values middle = f.size() > few ? f.subspan((f.size() - few) / 2, few) : f;
    if (!poisson::magnitude_beside_large_mean(world(), problem_, for_host(middle).fetch(), mean)) return;
  }
  std::optional<HostValues> on_host;
  if (target().is_gpu()) world().agree([&] { f = on_host.emplace(for_host(f)).fetch(); });
  poisson::require_small_mean(world(), problem_, f, mean, "f");
}

const std::vector<Index>& PoissonSolver::shape() const { return as_poisson(engine()).grid().shape(); }
const std::vector<Range>& PoissonSolver::box() const { return as_poisson(engine()).box(); }
Index PoissonSolver::cells() const { return as_poisson(engine()).cells(); }

void PoissonSolver::solve(std::span<const double> f, std::span<double> u) {
  as_poisson(engine()).solve(f, u, {});
}

}  // namespace roofbeam
