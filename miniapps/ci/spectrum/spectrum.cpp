#include "miniapps/ci/spectrum/spectrum.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstdio>

#include "common/base/random.hpp"
#include "miniapps/ci/physics/observables.hpp"
#include "miniapps/ci/spectrum/checkpoint.hpp"

namespace roofbeam::ci {
namespace {

constexpr double seconds_between_reports = 5;

std::string fingerprint(const Problem& problem, const SpectrumChoices& choices) {
  std::uint64_t hash = 0;
  const auto add = [&](auto... values) {
    // Rounded, since another machine's mathematical library may differ in the last bit.
    ((hash = random_bits_at(hash ^ std::bit_cast<std::uint32_t>(static_cast<float>(values)))), ...);
  };
  const Nucleus& nucleus = problem.nucleus;
  add(nucleus.valence[proton], nucleus.valence[neutron], nucleus.twice_m, nucleus.parity,
      nucleus.max_excitation.value_or(-1), choices.states, choices.tolerance);
  for (const Orbit& orbit : problem.space.orbits)
    add(orbit.n, orbit.l, orbit.twice_j, orbit.species, orbit.weight);
  for (const auto& [orbits, value] : problem.interaction.one_body) add(orbits[0], orbits[1], value);
  for (const auto& [element, value] : problem.interaction.two_body)
    add(element.a, element.b, element.c, element.d, element.j, value);
  return fmt::format("{:016x}", hash);
}

/// The s of s (s + 1). Within the error of a sharp value, it is that value.
double spin_of(double square) {
  const double spin = std::sqrt(0.25 + std::max(0.0, square)) - 0.5;
  const double sharp = std::round(2 * spin) / 2;
  return std::abs(spin - sharp) < 1e-5 ? sharp : spin;
}

std::vector<double> occupations_of(const Basis& basis, int orbits, Range slice, const double* vector,
                                   const Communicator& world) {
  std::array<std::vector<double>, 2> weights{std::vector<double>(basis.side(rows).size()),
                                             std::vector<double>(basis.side(columns).size())};
  for (Index at = slice.begin, row = basis.row_of(at); at < slice.end; ++row) {
    const Index shift = basis.side(rows).sector(row).partners.begin - basis.row_starts()[row];
    for (const Index end = std::min(slice.end, basis.row_starts()[row + 1]); at < end; ++at) {
      const double weight = vector[at - slice.begin] * vector[at - slice.begin];
      weights[rows][row] += weight;
      weights[columns][at + shift] += weight;
    }
  }
  std::vector<double> occupations(orbits);
  for (const int which : {rows, columns}) {
    const Side& side = basis.side(which);
    for (Index determinant = 0; determinant < side.size(); ++determinant) {
      for (const StateNumber state : side.occupied(determinant))
        occupations[side.states[state].orbit] += weights[which][determinant];
    }
  }
  world.all_reduce(occupations, Reduction::sum);
  return occupations;
}

class SpectrumFinder {
 public:
  SpectrumFinder(const Problem& problem, const Structure& structure, Index vector_count, Product& product,
                 const Communicator& world, Profiler& profiler)
      : problem_(problem),
        structure_(structure),
        product_(product),
        world_(world),
        profiler_(profiler),
        vectors_(vector_count, product.slice(), world, profiler) {}

  Spectrum find(const SpectrumChoices& choices) {
    const Index dimension = structure_.basis.dimension();
    Search search{.dimension = dimension,
                  .states = std::min(choices.states, dimension),
                  .tolerance = choices.tolerance};
    search.hamiltonian = [&](const double* x, double* y) {
      const Region region(profiler_, "product");
      product_.apply(x, y);
    };
    search.symmetries.push_back(observable(spin_squared(problem_.space)));
    if (!problem_.space.has_holes()) search.symmetries.push_back(observable(isospin_squared(problem_.space)));

    const Checkpoint checkpoint{choices.checkpoint, fingerprint(problem_, choices), dimension};
    Progress progress = checkpoint.path.empty() ? Progress() : checkpoint.load(world_, vectors_);
    Spectrum spectrum{.resumed_after = progress.products};
    search.on_step = [this](const Progress& now, double energy, double residual) {
      report(now, energy, residual);
    };
    search.on_restart = [&, saved_at = MPI_Wtime()](const Progress& now) mutable {
      if (checkpoint.path.empty()) return;
      if (!now.is_done && world_.reduced(MPI_Wtime() - saved_at, Reduction::max) < choices.checkpoint_seconds)
        return;
      const Region region(profiler_, "checkpoint");
      checkpoint.save(world_, now, vectors_);
      saved_at = MPI_Wtime();
    };
    find_lowest(search, vectors_, progress);
    spectrum.products = progress.products;
    spectrum.rounds = progress.rounds;
    for (Index i = 0; i < std::ssize(progress.energies); ++i)
      spectrum.levels.push_back(describe(search, i, progress.energies[i]));
    search.symmetries.clear();
    if (problem_.lawson > 0) remove_lawson_term(spectrum.levels);
    return spectrum;
  }

 private:
  Apply observable(const Interaction& interaction) {
    return [this, op = agreed_operator(structure_, problem_.space, interaction, world_)](const double* x,
                                                                                         double* y) {
      const Region region(profiler_, "observables");
      product_.apply(*op, x, y);
    };
  }

  Index spare() const { return vectors_.size() - 1; }

  double expectation(const Apply& op, Index i) {
    op(vectors_[i], vectors_[spare()]);
    return vectors_.dot(i, spare());
  }

  void report(const Progress& progress, double energy, double residual) {
    if (!world_.is_root() || MPI_Wtime() < reported_at_ + seconds_between_reports) return;
    reported_at_ = MPI_Wtime();
    fmt::print("Lanczos: {} products, {} states found, lowest {:.6f}, residual {:.1e}\n", progress.products,
               progress.energies.size(), energy, residual);
    std::fflush(stdout);
  }

  Level describe(const Search& search, Index i, double energy) {
    Level level{.energy = energy,
                .residual = residual_norm(search.hamiltonian, vectors_, i, spare(), energy),
                .j = spin_of(expectation(search.symmetries.front(), i)),
                .occupations = occupations_of(structure_.basis, problem_.space.size(), vectors_.slice(),
                                              vectors_[i], world_)};
    if (!problem_.space.has_holes())
      level.t = spin_of(expectation(search.symmetries.back(), i) +
                        isospin_squared_offset(problem_.space, problem_.nucleus));
    return level;
  }

  void remove_lawson_term(std::vector<Level>& levels) {
    const Apply quanta = observable(centre_of_mass_quanta(problem_.space));
    for (Index i = 0; i < std::ssize(levels); ++i) {
      const double penalty = expectation(quanta, i);
      levels[i].energy -= problem_.lawson * penalty;
      // A file that lists its orbits alone does not say what the mass is.
      if (problem_.space.knows_shells)
        levels[i].centre_of_mass_quanta =
            penalty / std::max(1, problem_.space.mass_number(problem_.nucleus.valence));
    }
  }

  const Problem& problem_;
  const Structure& structure_;
  Product& product_;
  const Communicator& world_;
  Profiler& profiler_;
  Vectors vectors_;
  double reported_at_ = MPI_Wtime();
};

}  // namespace

Spectrum find_spectrum(const Problem& problem, const Structure& structure, const SpectrumChoices& choices,
                       Index vector_count, Product& product, const Communicator& world, Profiler& profiler) {
  const Region region(profiler, "lanczos");
  return SpectrumFinder(problem, structure, vector_count, product, world, profiler).find(choices);
}

}  // namespace roofbeam::ci
