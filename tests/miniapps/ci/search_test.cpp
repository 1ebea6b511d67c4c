// The search on matrices whose spectra are known, and its kernels against plain loops.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "miniapps/ci/cpu/kernels/vector_kernels.hpp"
#include "miniapps/ci/spectrum/lanczos.hpp"
#include "tests/support/kernel_sets.hpp"

namespace roofbeam::ci {
namespace cpu::emulated512 {
VectorKernels vector_kernels();
}
namespace {

using Values = std::vector<double>;

Values random_values(Index seed, Index size) {
  Values values(size);
  for (Index i = 0; i < size; ++i) values[i] = random_entry(seed, i);
  return values;
}

void expect_near(const Values& found, const Values& expected, double error) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i], expected[i], error) << "at " << i;
}

void expect_plain_dots_and_differences(const cpu::VectorKernels& set, Range chunk, Index count) {
  std::vector<Values> some(count);
  std::vector<double*> listed(count);
  Values y = random_values(-1, chunk.end + 1);
  const Values multiples = random_values(-2, count);
  Values sums(count, 1);
  Values plain_sums = sums;
  Values plain_y = y;
  for (Index k = 0; k < count; ++k) {
    listed[k] = (some[k] = random_values(k, chunk.end)).data();
    for (Index at = chunk.begin; at < chunk.end; ++at) {
      plain_sums[k] += some[k][at] * y[at];
      plain_y[at] -= multiples[k] * some[k][at];
    }
  }
  set.add_dots(listed, y.data(), chunk, sums.data());
  set.subtract(listed, multiples.data(), chunk, y.data());
  expect_near(sums, plain_sums, 1e-13);
  expect_near(y, plain_y, 1e-14);
}

/// Steps leave copies of all but every third vector, two to an array. Sums of them then take those arrays.
void expect_plain_steps_and_rotation(const cpu::VectorKernels& set, Range chunk, Index count) {
  constexpr Index sums = 3;
  const Values weights = random_values(-3, sums * count);
  const Values current = random_values(-4, chunk.end);
  std::vector<Values> arrays(count + sums, Values(chunk.end));
  std::vector<Values> plain_sums(sums, Values(chunk.end));
  std::vector<StoredVector> stored(count);
  for (Index k = 0; k < count; ++k) {
    const Values previous = random_values(k, chunk.end);
    const bool is_whole = k % 3 == 2;
    const Packing half = k % 3 == 0 ? Packing::first_half : Packing::second_half;
    stored[k] = {arrays[k / 3 * 2 + k % 3 / 2].data(), is_whole ? Packing::whole : half};
    if (is_whole) std::copy_n(&previous[chunk.begin], chunk.size(), stored[k].array + chunk.begin);
    Values y = random_values(-5, chunk.end);
    Values plain_y = y;
    double square = 0;
    for (Index at = chunk.begin; at < chunk.end; ++at) {
      plain_y[at] = 2 * y[at] - 3 * current[at] + (is_whole ? 0 : 5 * previous[at]);
      square += plain_y[at] * plain_y[at];
      const double kept = is_whole ? previous[at] : static_cast<float>(previous[at]);
      for (Index c = 0; c < sums; ++c) plain_sums[c][at] += weights[c * count + k] * kept;
    }
    RecurrenceStep step{{2, -3, 5}, current.data()};
    if (!is_whole) step = {step.factors, step.current, previous.data(), stored[k]};
    EXPECT_NEAR(set.advance(step, chunk, y.data()), square, 1e-11);
    expect_near(y, plain_y, 1e-14);
  }
  Values room(sums * chunk.size(), std::nan(""));
  set.rotate({stored, weights.data(), std::array{arrays[0].data(), arrays[1].data(), arrays[2].data()}},
             chunk, room.data());
  for (Index c = 0; c < sums; ++c) expect_near(arrays[c], plain_sums[c], 1e-14);
}

TEST(VectorKernels, EqualPlainLoopsAtEveryWidth) {
  for (const auto& [name, set] : kernel_sets(cpu::vector_kernels, cpu::emulated512::vector_kernels())) {
    for (const Range chunk : {Range{0, 1}, Range{0, 64}, Range{64, 79}, Range{64, 121}}) {
      for (Index count = 1; count <= 15; ++count) {
        SCOPED_TRACE(testing::Message() << name << ", " << count << " vectors up to " << chunk.end);
        expect_plain_dots_and_differences(set, chunk, count);
        expect_plain_steps_and_rotation(set, chunk, count);
      }
    }
  }
}

TEST(Tridiagonal, AChainHasItsKnownValuesAndVectors) {
  constexpr Index size = 37;
  Tridiagonal chain{Values(size, 2), Values(size, -1), Values(size)};
  chain.columns.front() = 1;
  const Tridiagonal solved = diagonalised(chain);
  for (Index i = 0; i < size; ++i) {
    const double angle = std::numbers::pi * real(i + 1) / (size + 1);
    EXPECT_NEAR(solved.diagonal[i], 2 - 2 * std::cos(angle), 1e-14);
    EXPECT_NEAR(std::abs(solved.columns[i]), std::sqrt(2.0 / (size + 1)) * std::sin(angle), 1e-13);
  }
}

TEST(Tridiagonal, AnArrowKeepsItsValuesAndCouplings) {
  const Values values{-3, -3, -1, 0, 0.5, 2, 7};
  const Values couplings{0, 1e-200, 0.3, -1e-9, -2, 0, 1};
  const Tridiagonal matrix = tridiagonalised(values, couplings);
  Values outward(matrix.column(6).begin(), matrix.column(6).end());
  for (double& each : outward) each *= matrix.couplings.back();
  expect_near(outward, couplings, 1e-14);
  expect_near(diagonalised(matrix).diagonal, values, 1e-14);
}

/// A bell-shaped spectrum, as a nucleus has, of which some low levels are repeated or nearly so.
Values made_up_spectrum(Index dimension, Index states, std::mt19937& chance) {
  std::normal_distribution<double> bell(-40, chance() % 4 == 0 ? 300 : 10);
  Values energies(dimension);
  for (double& energy : energies) energy = bell(chance);
  std::ranges::sort(energies);
  if (chance() % 4 == 0) energies.front() -= 20 * bell.stddev();
  for (auto twins = chance() % 4; twins > 0; --twins) {
    const auto level = chance() % (states + 1);
    energies[dimension / 2 + twins] = energies[level] + std::array{0.0, 0.0, 1e-7, 1e-3}[chance() % 4];
  }
  std::ranges::shuffle(energies, chance);
  return energies;
}

/// By Hadamard matrices, which are their own inverses. Otherwise rounding would not mix the states.
void mix_blocks(std::span<double> values) {
  constexpr Index block = 64;
  const Index end = std::ssize(values) / block * block;
  for (Index half = 1; half < block; half *= 2) {
    for (Index first = 0; first < end; first += 2 * half) {
      for (Index i = first; i < first + half; ++i)
        values[i + half] = std::exchange(values[i], values[i] + values[i + half]) - values[i + half];
    }
  }
  for (Index i = 0; i < end; ++i) values[i] /= 8;
}

/// The product only lends its vectors.
struct MadeUpSearch : testing::Test {
  Communicator world{MPI_COMM_WORLD};
  Profiler profiler{1};
  Plan plan{{.space = oscillator_shells(2, 2), .nucleus = {.valence = {2, 4}}}, {}, world.size(), 1};
  Product product{plan, world, profiler, backend_for(1)};

  /// This product, if any, gets a part along the first vector, as if orthogonality had been lost.
  Index spoilt_product = -1;
  /// If so, the states found get errors, which refining must take out again.
  bool is_refined = false;

  static void disturb_and_refine(const Search& search, Vectors& vectors, SearchCourse& course) {
    const Index spare = search.states;
    Values residuals;
    for (Index i = 0; i < search.states; ++i) {
      vectors.set_random(spare, 100 + i);
      vectors.orthonormalise({0, spare}, spare);
      vectors.subtract(spare, std::array{3 * search.tolerance}, i);
      residuals.push_back(measure(search.hamiltonian, vectors, i, spare, course).spread);
      EXPECT_GT(residuals.back(), search.tolerance);
    }
    refine_states(search, residuals, vectors, course);
  }

  SearchCourse expect_lowest(Values energies, Index states, double tolerance, Index room) const {
    const Range slice = product.slice();
    Vectors vectors(room, product);
    SearchState progress;
    const Search search{.dimension = plan.dimension(),
                        .states = states,
                        .tolerance = tolerance,
                        .hamiltonian =
                            [&](const double* x, double* y) {
                              std::copy_n(x, slice.size(), y);
                              mix_blocks(std::span(y, slice.size()));
                              for (Index i = 0; i < slice.size(); ++i) y[i] *= energies[slice.begin + i];
                              mix_blocks(std::span(y, slice.size()));
                              if (progress.products != spoilt_product) return;
                              for (Index i = 0; i < slice.size(); ++i) y[i] += vectors[0][i];
                            },
                        .on_restart = [](const SearchState&) {},
                        .on_step = [](const SearchState&, double, std::optional<double>) {}};
    SearchCourse course;
    find_lowest(search, vectors, progress, course);
    EXPECT_EQ(progress.needs_full_care, spoilt_product >= 0);
    if (is_refined) disturb_and_refine(search, vectors, course);
    for (Index i = 0; i < states; ++i) {
      EXPECT_LE(measure(search.hamiltonian, vectors, i, states, course).spread, tolerance) << "state " << i;
      expect_near(vectors.overlaps({0, i}, i), Values(i), 1e-12);
    }
    std::ranges::sort(energies);
    energies.resize(states);
    expect_near(progress.energies, energies, 2 * tolerance);
    return course;
  }
};

TEST_F(MadeUpSearch, FindsEveryCopyOfTheLowestLevels) {
  ASSERT_EQ(care_for(plan.dimension(), 50), Care::three_terms);
  for (int seed = 0; seed < (world.size() == 1 ? 120 : 4); ++seed) {
    std::mt19937 chance(seed);
    const Index states = std::array{1, 2, 3, 5, 5, 8, 20, 50}[seed % 8];
    const double tolerance = std::array{1e-5, 1e-5, 1e-2, 1e-7, 1e-10}[seed % 5];
    const Index room = seed % 3 == 2 && states < 50 ? states + least_spare_vectors : usual_vectors(states);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << states << " states to " << tolerance
                                    << " in " << room);
    expect_lowest(made_up_spectrum(plan.dimension(), states, chance), states, tolerance, room);
  }
}

TEST_F(MadeUpSearch, StartsAgainWithFullCareIfOrthogonalityIsLost) {
  Values energies = random_values(1, plan.dimension());
  for (Index i = 0; i < 5; ++i) energies[i] = -0.6 + 0.01 * real(i);
  spoilt_product = 20;
  expect_lowest(energies, 5, 1e-5, 5 + least_spare_vectors);
}

TEST_F(MadeUpSearch, RefinesStatesInAFewProductsEach) {
  Values energies = random_values(1, plan.dimension());
  for (const Index i : {0, 1, 2, 3, 4}) energies[i] = i < 2 ? -1.2 : -1 + 0.01 * real(i);
  is_refined = true;
  for (const Index room : {5 + least_spare_vectors, usual_vectors(5)})
    EXPECT_LE(expect_lowest(energies, 5, 1e-5, room).residuals, 5 * 15);
}

TEST_F(MadeUpSearch, RoundsItsVectorsOnlyIfTheToleranceAllows) {
  Values energies = random_values(1, plan.dimension());
  for (Index i = 0; i < 5; ++i) energies[i] = -1 + 0.01 * real(i);
  for (const double tolerance : {1e-5, 1e-8}) {
    const SearchCourse course = expect_lowest(energies, 5, tolerance, usual_vectors(5));
    EXPECT_EQ(course.cycles.front().rounded > 0, tolerance > 1e-6);
    EXPECT_EQ(std::ranges::count(course.cycles, 5, &SearchCycle::new_states), 1);
    EXPECT_TRUE(course.cycles.back().is_check);
  }
}

}  // namespace
}  // namespace roofbeam::ci
