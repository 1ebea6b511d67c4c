#include "miniapps/ci/spectrum/checkpoint.hpp"

#include <fmt/format.h>

#include <bit>
#include <fstream>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/json.hpp"
#include "common/base/random.hpp"
#include "common/io/array_file.hpp"
#include "common/io/files.hpp"
#include "miniapps/ci/problem/truncation.hpp"

namespace roofbeam::ci {
namespace {

constexpr std::string_view checkpoint_format = "roofbeam-ci checkpoint 1";
constexpr Index longest_header = 1'000'000;
constexpr Index values_read_at_once = 1 << 15;

struct SavedSearch {
  SearchState progress;
  /// Of each vector's norm, which shows damage. Not all are normalised.
  std::vector<double> squares;
  Index header_bytes = 0;
};

[[noreturn]] void refuse_checkpoint(const std::string& path, std::string_view reason) {
  throw InputError(
      fmt::format("'{}' {}, and is left as it is. Remove it, or name another --checkpoint", path, reason));
}

bool has_content(const std::string& path) {
  std::error_code missing;
  return std::filesystem::file_size(path, missing) > 0 && !missing;
}

/// `excitation` is -1 where nothing is truncated.
std::string fingerprint(const Problem& problem, int excitation, Index states, double tolerance) {
  std::uint64_t hash = 0;
  const auto add = [&](auto... values) {
    // Rounded, since another machine's mathematical library may differ in the last bit.
    ((hash = random_bits_at(hash ^ std::bit_cast<std::uint32_t>(static_cast<float>(values)))), ...);
  };
  const Nucleus& nucleus = problem.nucleus;
  add(nucleus.valence[proton], nucleus.valence[neutron], nucleus.twice_m, nucleus.parity, excitation, states,
      tolerance);
  for (const Orbit& orbit : problem.space.orbits)
    add(orbit.n, orbit.l, orbit.twice_j, orbit.species, orbit.weight);
  for (const auto& [orbits, value] : problem.interaction.one_body) add(orbits[0], orbits[1], value);
  for (const auto& [element, value] : problem.interaction.two_body)
    add(element.a, element.b, element.c, element.d, element.j, value);
  return fmt::format("{:016x}", hash);
}

/// The first line, and its bytes.
std::pair<Json, Index> read_checkpoint_header(const std::string& path) {
  require_readable(path);
  std::ifstream file(path, std::ios::binary);
  std::string line(longest_header, '\0');
  file.getline(line.data(), longest_header);
  Json header = Json::parse(line.substr(0, line.find('\0')), nullptr, false);
  if (!header.is_object() || header["format"] != checkpoint_format)
    refuse_checkpoint(path, "is no checkpoint");
  return {std::move(header), file.gcount()};
}

/// The numbers of states that the search may have been asked for. Not every file says which.
Range possible_states(const Json& header, const SearchState& progress, Index dimension) {
  if (header.contains("states")) {
    const Index states = std::clamp<Index>(header["states"], 1, most_levels);
    return {states, states + 1};
  }
  const Index found = std::ssize(progress.energies);
  const bool may_lack_any = found == dimension || (!progress.is_done && progress.kept.values.empty());
  return {found, 1 + (may_lack_any ? most_levels : progress.vectors())};
}

/// A truncation among equal weights cuts nothing, so its search is that of the whole space.
Range possible_excitations(const Problem& problem) {
  const Nucleus& nucleus = problem.nucleus;
  if (nucleus.max_excitation) return {*nucleus.max_excitation, *nucleus.max_excitation + 1};
  return {-1, weights_differ(problem.space, nucleus)
                  ? 0
                  : nucleus.valence[proton] + nucleus.valence[neutron] + 1};
}

bool has_fingerprint(const Problem& problem, const std::string& saved, Range states, double tolerance) {
  const Range excitations = possible_excitations(problem);
  for (int excitation = to_int(excitations.begin); excitation < excitations.end; ++excitation) {
    for (Index count = states.begin; count < states.end; ++count) {
      if (fingerprint(problem, excitation, count, tolerance) == saved) return true;
    }
  }
  return false;
}

void require_same_problem(const Checkpoint& checkpoint, const Json& header, const SearchState& progress) {
  const double tolerance = header.value("tolerance", checkpoint.tolerance);
  if (header.at("dimension") != checkpoint.dimension ||
      !has_fingerprint(checkpoint.problem, header.at("problem"),
                       possible_states(header, progress, checkpoint.dimension), tolerance))
    refuse_checkpoint(checkpoint.path, "is the checkpoint of another problem");
  if (tolerance > checkpoint.tolerance)
    refuse_checkpoint(checkpoint.path,
                      fmt::format("is the checkpoint of another problem, with a tolerance of {}", tolerance));
}

Json json_of_check(const std::optional<CheckState>& check) {
  if (!check) return nullptr;
  const auto listed = [](const PolynomialsAt& at) {
    return std::array{at.energy, at.pivot, at.value, at.sum_of_squares};
  };
  return {{"ritz_vectors", check->ritz_vectors},
          {"highest_guarded", check->highest_guarded},
          {"recurrence", check->recurrence},
          {"low", listed(check->low)},
          {"high", listed(check->high)}};
}

std::optional<CheckState> check_from(const Json& saved) {
  if (saved.is_null()) return std::nullopt;
  const auto polynomials = [](const Json& list) {
    return PolynomialsAt{list.at(0), list.at(1), list.at(2), list.at(3)};
  };
  return CheckState{std::clamp<Index>(saved.at("ritz_vectors"), 0, longest_header),
                    saved.at("highest_guarded"), saved.at("recurrence").get<LanczosRecurrence::Scalars>(),
                    polynomials(saved.at("low")), polynomials(saved.at("high"))};
}

SavedSearch read_saved_search(const Checkpoint& checkpoint) {
  const auto [header, header_bytes] = read_checkpoint_header(checkpoint.path);
  try {
    const SearchState progress{header.at("energies"),
                               {header.at("kept_values"), header.at("kept_couplings")},
                               header.at("rounds"),
                               header.at("products"),
                               header.at("is_done"),
                               header.value("spurious", Index{0}),
                               header.value("needs_full_care", false),
                               check_from(header.value("check", Json()))};
    const std::vector<double> squares = header.value("squares", std::vector<double>(progress.vectors(), 1));
    require_same_problem(checkpoint, header, progress);
    if (std::cmp_not_equal(std::filesystem::file_size(checkpoint.path),
                           header_bytes + progress.vectors() * checkpoint.dimension * double_bytes) ||
        progress.kept.values.size() != progress.kept.couplings.size() ||
        std::ssize(squares) != progress.vectors() || progress.spurious < 0 ||
        progress.spurious > checkpoint.dimension)
      refuse_checkpoint(checkpoint.path, "is cut short or damaged");
    return {progress, squares, header_bytes};
  } catch (const Json::exception&) {
    refuse_checkpoint(checkpoint.path, "is no checkpoint");
  }
}

/// Fewer states than before keep the lowest that were found, and a smaller budget fewer Ritz vectors. A check
/// goes on whole or not at all.
SearchState trimmed_to(SearchState progress, Index states, Index vectors) {
  if (states != std::ssize(progress.energies) || progress.vectors() >= vectors) progress.check.reset();
  progress.energies.resize(std::min(std::ssize(progress.energies), states));
  const Index room = vectors - std::ssize(progress.energies) - least_spare_vectors / 2;
  for (std::vector<double>* list : {&progress.kept.values, &progress.kept.couplings})
    list->resize(std::min(std::ssize(*list), room));
  return progress;
}

Index place_in_file(const SearchState& saved, const SearchState& wanted, Index i) {
  const Index found = std::ssize(wanted.energies);
  if (i < found) return i;
  return i + 1 == wanted.vectors() ? saved.vectors() - 1 : i + std::ssize(saved.energies) - found;
}

void read_saved_vectors(const Checkpoint& checkpoint, const SavedSearch& saved, const SearchState& wanted,
                        const Vectors& vectors) {
  std::ifstream file(checkpoint.path, std::ios::binary);
  const Index length = vectors.slice().size();
  std::vector<char> part(std::min(length, values_read_at_once) * double_bytes);
  for (Index i = 0; i < wanted.vectors(); ++i) {
    const Index in_file = place_in_file(saved.progress, wanted, i);
    file.seekg(saved.header_bytes + (in_file * checkpoint.dimension + vectors.slice().begin) * double_bytes);
    for (Index at = 0; at < length; at += values_read_at_once) {
      const Index bytes = std::min(length - at, values_read_at_once) * double_bytes;
      if (!file.read(part.data(), bytes)) refuse_checkpoint(checkpoint.path, "cannot be read");
      vectors.memory().copy(part.data(), vectors[i] + at, bytes);
    }
  }
}

/// The slice of vector `i`: where it lies if the host can read it there, and otherwise in `copy`.
std::span<const double> on_host(const Vectors& vectors, Index i, Array& copy) {
  if (&vectors.memory() == &host_memory()) return std::span(vectors[i], vectors.slice().size());
  copy = Array(vectors.slice().size());
  vectors.memory().copy(vectors[i], copy.data(), copy.size() * double_bytes);
  return copy.span();
}

}  // namespace

void Checkpoint::save(const Communicator& world, const SearchState& progress, const Vectors& vectors) const {
  std::vector<double> squares(progress.vectors());
  for (Index i = 0; i < progress.vectors(); ++i) squares[i] = vectors.dot(i, i);
  const Json header{
      {"format", checkpoint_format},
      {"problem", fingerprint(problem, problem.nucleus.max_excitation.value_or(-1), states, tolerance)},
      {"dimension", dimension},
      {"states", states},
      {"tolerance", tolerance},
      {"energies", progress.energies},
      {"kept_values", progress.kept.values},
      {"kept_couplings", progress.kept.couplings},
      {"rounds", progress.rounds},
      {"products", progress.products},
      {"is_done", progress.is_done},
      {"spurious", progress.spurious},
      {"needs_full_care", progress.needs_full_care},
      {"check", json_of_check(progress.check)},
      {"squares", squares}};
  std::vector<std::span<const double>> slices(progress.vectors());
  std::vector<Array> copies(progress.vectors());
  world.agree([&] {
    for (Index i = 0; i < progress.vectors(); ++i) slices[i] = on_host(vectors, i, copies[i]);
  });
  write_array_file(world, path, header.dump() + '\n', {1, progress.vectors(), dimension},
                   {Range{0, 1}, Range{0, progress.vectors()}, vectors.slice()}, slices);
}

SearchState Checkpoint::load(const Communicator& world, Vectors& vectors,
                             const std::function<Index(Index spurious)>& make_room) const {
  if (world.first_rank_where(has_content(path)) == world.size()) return {};
  SavedSearch saved;
  world.agree([&] { saved = read_saved_search(*this); });
  const Index searched = make_room(saved.progress.spurious);
  SearchState progress = trimmed_to(saved.progress, searched, vectors.size());
  world.agree([&] { read_saved_vectors(*this, saved, progress, vectors); });
  for (Index i = 0; i < progress.vectors(); ++i) {
    const double square = saved.squares[place_in_file(saved.progress, progress, i)];
    if (!(std::abs(vectors.dot(i, i) - square) < 1e-9 * std::max(1.0, square)))
      refuse_checkpoint(path, "is cut short or damaged");
  }
  return progress;
}

void drop_orphan_of(const Communicator& world, const std::string& path, const std::string& other) {
  world.on_root([&] {
    if (has_content(path) || !has_content(other)) return;
    read_checkpoint_header(other);
    std::error_code error;
    std::filesystem::remove(other, error);
    if (error) refuse_checkpoint(other, "cannot be replaced");
  });
}

}  // namespace roofbeam::ci
