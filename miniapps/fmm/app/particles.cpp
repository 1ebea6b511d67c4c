#include "miniapps/fmm/app/particles.hpp"

#include <nlohmann/json.hpp>
#include <numbers>

#include "common/io/npy_field.hpp"
#include "common/poisson/right_hand_side.hpp"
#include "miniapps/fmm/plan/pair_sums.hpp"

namespace roofbeam::fmm {
namespace {

/// Minus the potential of a unit charge on its own images and their background, in a unit cube. It is also
/// what the sum over cells misses of the integral, to fourth order.
constexpr double lattice_constant = 2.837297479480619;

Array with_charge(const std::vector<double>& positions, double charge) {
  Array rows(std::ssize(positions) / 3 * 4);
#pragma omp parallel for
  for (Index i = 0; i < rows.size(); ++i) rows[i] = i % 4 == 3 ? charge : positions[i - i / 4];
  return rows;
}

}  // namespace

Particles::Particles(const Request& request, const Communicator& world)
    : request_(request), world_(world), cells_(request.size.value_or(0)) {
  if (request.source_file) {
    read_sources_ = request.source_file->read(world);
    if (const auto charge = request.charge)
      world.agree([&] { made_sources_ = with_charge(std::exchange(read_sources_, {}), *charge); });
  } else if (request.is_built_in()) {
    const Range numbers = share(request.likely_sources(), world.size(), world.rank());
    world.agree([&] { made_sources_ = Array(4 * numbers.size()); });
    place_built_in_particles(request.distribution.value_or(Distribution::cube),
                             request.solver.choices.period.value_or(1), numbers, made_sources_.span());
  } else {
    place_cells();
  }
  sources_ = read_sources_.empty() ? made_sources_.span() : std::span(read_sources_);
  if (request.target_file) targets_ = request.target_file->read(world);
  world.agree([&] { results_ = Array(4 * targets().count); });
  all_sources_ = world.reduced(sources().count, Reduction::sum);
  all_targets_ = world.reduced(targets().count, Reduction::sum);
}

Box Particles::slab() const {
  return {share(cells_, world_.size(), world_.rank()), {0, cells_}, {0, cells_}};
}

poisson::BuiltInProblem Particles::bump() const {
  const poisson::Axis axis{cells_, request_.length.value_or(1)};
  return {poisson::Example::bump, {{axis, axis, axis}}, poisson::Operator::spectral, slab()};
}

void Particles::place_cells() {
  const Box box = slab();
  Array f;
  world_.agree([&] {
    f = Array(volume(box));
    made_sources_ = Array(4 * f.size());
  });
  if (request_.rhs.empty()) {
    bump().fill(f.span());
  } else {
    read_field(world_, request_.rhs, request_.rhs_header, box, f.span());
  }
  const Index cells = box[2].size();
  const auto side = static_cast<double>(cells);
  const long double sum = sum_of_pairs(f.size(), [&](Index i) { return Norms{f[i], 0}; })[0];
  rhs_mean_ = world_.reduced(static_cast<double>(sum / (side * side * side)), Reduction::sum);
#pragma omp parallel for
  for (Index i = 0; i < f.size(); ++i) {
    const std::array cell{box[0].begin + i / cells / cells, i / cells % cells, i % cells};
    for (int axis = 0; axis < 3; ++axis)
      made_sources_[4 * i + axis] = (static_cast<double>(cell[axis]) + 0.5) / side;
    made_sources_[4 * i + 3] = (f[i] - rhs_mean_) / (4 * std::numbers::pi * side * side * side);
  }
}

Array Particles::solution() const {
  Array values(targets().count);
  const double own_part = lattice_constant * real(cells_);
  const double length = request_.length.value_or(1);
#pragma omp parallel for
  for (Index i = 0; i < values.size(); ++i)
    values[i] = (results_[4 * i] + (request_.length ? own_part * *charges()[i] : 0)) * length * length;
  return values;
}

Json Particles::describe_results() const {
  const Array values = solution();
  Json described = poisson::describe_solution(world_, values.span(), rhs_mean_);
  if (!request_.size) described.erase("rhs_mean");
  if (request_.size && request_.rhs.empty()) described["error"] = bump().error(world_, values.span());
  return described;
}

void Particles::write_results() const {
  if (request_.output.empty()) return;
  if (request_.size) {
    write_box(world_, request_.output, {cells_, cells_, cells_}, slab(), solution().span());
    return;
  }
  const Index first = world_.sum_before(targets().count);
  write_box(world_, request_.output, {all_targets_, 4},
            {Range{first, first + targets().count}, {0, 4}, {0, 1}}, results());
}

}  // namespace roofbeam::fmm
