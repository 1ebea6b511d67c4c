// The solver's set-up, and its fields on their way in and out.

#include <limits>

#include "common/parallel/thread_team.hpp"
#include "miniapps/mg/aggregates/solver.hpp"

namespace roofbeam::mg::aggregates {
namespace {

/// To far more than double precision: a region behind weak links would amplify a slip in the last bit.
TwoParts mean_of(const std::array<double, 3>& sums, double cells) {
  double leading = 0;
  double carried = 0;
  for (std::size_t part = 0; part < exact_quanta.size(); ++part) {
    const double share = nearest_multiple((sums[part] + carried) / cells, exact_quanta[part]);
    carried += sums[part] - share * cells;
    leading += share;
  }
  const double rest = (sums[2] + carried) / cells;
  const double mean = leading + rest;
  return {mean, (leading - mean) + rest};
}

template <class Value, class PlaceOf>
ShipmentPair<Value> halo_of(const Border& border, const MemorySpace& memory, const PlaceOf& place_of) {
  return {shipment_of<Value>(border.sent, memory, place_of),
          shipment_of<Value>(border.ghosts, memory, place_of)};
}

}  // namespace

Solver::Solver(const Plan& plan, const Communicator& world, Profiler& profiler, const Backend& backend)
    : operations_(backend()),
      place_{plan, world, profiler, *operations_},
      exchange_(world, memory()),
      hierarchy_(place_) {
  world.agree([&] {
    grid_ = std::make_unique<CellGrid>(plan, world.rank(), profiler.threads(), memory());
    const CellLayout& layout = grid_->layout;
    for (int colour = 0; colour < 2; ++colour) {
      colour_halos_.push_back(halo_of<float>(layout.border_of_colour(colour), memory(),
                                             [](NodeIndex place) { return place / 2; }));
    }
    cell_halo_ = std::make_unique<ShipmentPair<double>>(
        halo_of<double>(layout.border_of_cells(), memory(), std::identity()));
  });
}

std::span<double> Solver::place_of_u() const {
  return {grid_->u.data(), static_cast<std::size_t>(grid_->layout.cells())};
}

std::span<double> Solver::place_of_f() const {
  return {grid_->f.data(), static_cast<std::size_t>(grid_->layout.cells())};
}

Solver::Extremes Solver::extremes_over_ranks(const Yield& found) const {
  std::array extremes{-found.least, found.most};
  place_.reduce(place_.world, extremes, Reduction::max);
  return {-extremes[0], extremes[1]};
}

Solver::Extremes Solver::range_of(Values values) {
  return extremes_over_ranks(place_.run("cells", task::FindRange{*grid_, values.data()}));
}

Quantities Solver::sizes_of_grid() const {
  const int rank = place_.world.rank();
  Quantities sizes{};
  sizes[Quantity::nodes] = grid_->layout.cells();
  sizes[Quantity::slots] = 2 * grid_->layout.floats;
  for (int stage = 1; stage < most_stages; ++stage)
    sizes[Quantity::rims_1 + stage - 1] = grid_->schedule.chunks_in_rims(stage) * chunk_floats;
  // A cycle sends the red cells five times, and the black ones four times.
  for (const int colour : {0, 1, 0, 1, 0, 1, 0, 1, 0}) {
    sizes[Quantity::sent] += colour_halos_[colour].out.values();
    colour_halos_[colour].out.count(rank, sizes[Quantity::messages], sizes[Quantity::remote]);
  }
  sizes[Quantity::sent_cells] = cell_halo_->out.values();
  cell_halo_->out.count(rank, sizes[Quantity::cell_messages], sizes[Quantity::remote_cells]);
  return sizes;
}

void Solver::set_coefficient(Values k, double scale) {
  const Region region(place_.profiler, "coarsen");
  with_standing_team(place_.profiler.threads(), [&] {
    grid_->drop_vectors();
    place_.run("links", task::TakeCoefficient{*grid_, k.data(), scale});
    fill_ghosts(grid_->resistivity.data());
    place_.run("links", task::MakeLinks{*grid_});
    hierarchy_.build(*grid_, sizes_of_grid());
    return_freed_memory();
    place_.world.agree([&] { grid_->make_vectors(memory()); });
  });
}

TwoParts Solver::set_right_hand_side(Values f, double scale) {
  Yield found =
      place_.run("cells", task::TakeField{*grid_, f.data(), grid_->f.data(), factors_of(1.0L / scale)});
  if (!place_.plan.singular()) return {};
  place_.reduce(place_.world, found.sums);
  return f_mean_ = mean_of(found.sums, real(volume(place_.plan.problem().shape())));
}

void Solver::take_guess(Values guess, const Extremes& range, long double scale, Progress& progress) {
  Effort& effort = progress.effort;
  effort.copies.of_guess = true;
  start_from_zero();
  if (f_norm_ == 0) return;
  effort.copies.tried_guess = true;
  // The rounding of a large constant would stay in the residual.
  const double shift = place_.plan.singular() ? range[0] / 2 + range[1] / 2 : 0;
  place_.run("cells", task::TakeField{*grid_, guess.data(), grid_->u.data(), factors_of(scale), shift});
  refresh_residual();
  effort.guessed = fresh_.residual < 1;
  if (effort.guessed) progress.first_residual = fresh_.residual;
}

std::array<double, 2> Solver::plain_residual() {
  fill_ghosts(grid_->u.data());
  Yield found = place_.run("cells", task::CheckResidual{*grid_, f_mean_});
  place_.reduce(place_.world, std::span(found.sums).first(2));
  if (f_norm_ == 0) return {};
  return {std::sqrt(found.sums[0]) / f_norm_,
          std::numeric_limits<double>::epsilon() * std::sqrt(found.sums[1]) / f_norm_};
}

Yield Solver::give_solution(std::span<double> u, long double scale) {
  double sum = 0;
  if (place_.plan.singular()) {
    sum = place_.run("cells", task::SumSolution{*grid_}).sums[0];
    place_.reduce(place_.world, {&sum, 1});
  }
  const double mean = sum / real(volume(place_.plan.problem().shape()));
  return place_.run("cells", task::GiveSolution{*grid_, u.data(), mean, factors_of(scale)});
}

}  // namespace roofbeam::mg::aggregates
