#pragma once

// The files of KSHELL, BIGSTICK, NuShell and imsrg++. docs/shell-model.md says how each is read. All throw
// InputError.

#include <cstdint>
#include <string_view>

#include "miniapps/ci/problem/interaction.hpp"

namespace roofbeam::ci {

/// A Hamiltonian for one nucleus, with its scaling applied.
struct Hamiltonian {
  Space space;
  Interaction interaction;
  std::string form;
  std::string scaling = "none";
  bool is_no_core = false;
  double scaling_core = 0;  ///< The mass number of the core, if a `.int` scales by it.
};

Hamiltonian read_snt(const std::string& path, const std::array<int, 2>& valence);

/// A `.sps` or `.sp` file.
Space read_orbits(const std::string& path);

enum class IntForm : std::uint8_t { iso, xpn, upn };
inline constexpr std::array<std::string_view, 3> int_form_names{"iso", "xpn", "upn"};

enum class Duplicates : std::uint8_t { add, replace };
inline constexpr std::array<std::string_view, 2> duplicates_names{"add", "replace"};

/// What the user says where a `.int` file does not.
struct IntChoices {
  std::optional<IntForm> form;
  std::optional<Duplicates> duplicates;
  /// The core's mass number, A0 and x: two-body elements are multiplied by (A0 / A)^x.
  std::optional<std::array<double, 3>> mass_scaling;
};

Hamiltonian read_int(const std::string& path, const Space& space, const std::array<int, 2>& valence,
                     const IntChoices& choices);

}  // namespace roofbeam::ci
