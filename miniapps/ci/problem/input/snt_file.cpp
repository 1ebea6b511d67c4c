#include <fmt/format.h>

#include <climits>
#include <cmath>

#include "miniapps/ci/problem/angular.hpp"
#include "miniapps/ci/problem/input/files.hpp"
#include "miniapps/ci/problem/input/orbit_lines.hpp"

namespace roofbeam::ci {
namespace {

constexpr int plain_method = 0;
constexpr int scaled_method = 1;
constexpr int no_core_method = 10;

Space read_snt_space(NumberLines& lines) {
  lines.require(4, "the numbers of orbits and the core");
  const int protons = lines.integer(0, 0, most_orbits, "the number of proton orbits");
  const int neutrons = lines.integer(1, protons == 0 ? 1 : 0, most_orbits, "the number of neutron orbits");
  Space space{.core = {lines.integer(2, -1000, 1000, "the core's protons"),
                       lines.integer(3, -1000, 1000, "the core's neutrons")}};
  lines.next();
  for (int i = 0; i < protons + neutrons; ++i, lines.next()) {
    lines.require(5, fmt::format("orbit {}", i + 1));
    lines.integer(0, i + 1, i + 1, "the orbit's index");
    Orbit orbit = read_orbit(lines, 1, 0, 2);
    orbit.species = i < protons ? proton : neutron;
    if (lines.numbers()[4] != 2 * orbit.species - 1)
      lines.refuse(fmt::format("this is a {} orbit by the header, so tz must be {}",
                               nucleon_names[orbit.species], 2 * orbit.species - 1));
    append_orbit(lines, orbit, space.orbits);
  }
  return space;
}

int read_method(const NumberLines& lines, std::string_view header) {
  lines.require(2, header);
  const int method = lines.integer(1, 0, INT_MAX, "the method");
  if (method != plain_method && method != scaled_method && method != no_core_method)
    lines.refuse(fmt::format("method {} is not known: it may be 0, 1 or 10", method));
  if (method == no_core_method) {
    lines.require(3, header);
    if (lines.numbers()[2] <= 0) lines.refuse("the oscillator energy must be positive");
  }
  return method;
}

void read_snt_one_body(NumberLines& lines, double mass, Hamiltonian& hamiltonian) {
  const Space& space = hamiltonian.space;
  hamiltonian.is_no_core = read_method(lines, "the one-body header") == no_core_method;
  const double factor = hamiltonian.is_no_core ? lines.numbers()[2] * (mass - 1) / mass : 1;
  const int count = lines.integer(0, 0, INT_MAX, "the number of one-body elements");
  lines.next();
  for (int i = 0; i < count; ++i, lines.next()) {
    lines.require(3, fmt::format("one-body element {} of {}", i + 1, count));
    const int a = lines.integer(0, 1, space.size(), "an orbit") - 1;
    const int b = lines.integer(1, 1, space.size(), "an orbit") - 1;
    if (!space.orbits[a].mixes_with(space.orbits[b]))
      lines.refuse("a one-body element must keep l, j and the species");
    if (!hamiltonian.interaction.one_body
             .try_emplace({std::min(a, b), std::max(a, b)}, factor * lines.numbers()[2])
             .second)
      lines.refuse("this one-body element is listed twice");
  }
}

void read_snt_two_body(NumberLines& lines, double mass, Hamiltonian& hamiltonian) {
  const Space& space = hamiltonian.space;
  const int method = read_method(lines, "the two-body header");
  const int count = lines.integer(0, 0, INT_MAX, "the number of two-body elements");
  double factor = 1;
  double kinetic_factor = 0;
  if (method == scaled_method) {
    lines.require(4, "the two-body header");
    const int reference = lines.integer(2, 1, 1000, "the mass number of reference");
    if (std::abs(lines.numbers()[3]) > 10) lines.refuse("the power of the mass must lie between -10 and 10");
    factor = std::pow(mass / reference, lines.numbers()[3]);
    hamiltonian.scaling = fmt::format("({}/{})^{} = {:.6f}", mass, reference, lines.numbers()[3], factor);
  } else if (method == no_core_method) {
    kinetic_factor = lines.numbers()[2] / mass;
    hamiltonian.is_no_core = true;
    hamiltonian.scaling = fmt::format("kinetic energy for A = {}, hw = {}", mass, lines.numbers()[2]);
  }
  lines.next();
  const std::size_t fields = method == no_core_method ? 7 : 6;
  for (int i = 0; i < count; ++i, lines.next()) {
    // A no-core file has millions of lines, so the message is made only if it is needed.
    if (lines.numbers().size() < fields)
      lines.require(fields, fmt::format("two-body element {} of {}", i + 1, count));
    const auto orbit = [&](std::size_t field) {
      return lines.integer(field, 1, space.size(), "an orbit") - 1;
    };
    const Element element{orbit(0), orbit(1), orbit(2), orbit(3), lines.integer(4, 0, highest_twice_j, "J")};
    const double value =
        factor * lines.numbers()[5] + (method == no_core_method ? kinetic_factor * lines.numbers()[6] : 0);
    if (const auto objection = objection_to(space, element)) {
      if (value != 0) lines.refuse("there is no such element: " + *objection);
      continue;
    }
    const auto [standard, sign] = standard_form(space, element);
    hamiltonian.interaction.two_body[standard] = sign * value;
  }
  if (lines.numbers().size() >= 6)
    lines.refuse(fmt::format("there are more two-body elements than the {} declared", count));
}

}  // namespace

Hamiltonian read_snt(const std::string& path, const std::array<int, 2>& valence) {
  NumberLines lines(path);
  Hamiltonian hamiltonian{.space = read_snt_space(lines), .form = "snt"};
  const double mass = std::max(1, hamiltonian.space.mass_number(valence));
  read_snt_one_body(lines, mass, hamiltonian);
  read_snt_two_body(lines, mass, hamiltonian);
  return hamiltonian;
}

}  // namespace roofbeam::ci
