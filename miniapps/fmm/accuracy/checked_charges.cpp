#include "miniapps/fmm/accuracy/checked_charges.hpp"

#include <algorithm>

namespace roofbeam::fmm {
namespace {

/// With fewer charges or targets than this at work, errors do not average out.
constexpr double many = 50;
/// Likewise for the pairs of boxes in M2L, of which distant targets have only a few.
constexpr Index many_translations = 200;

bool vouches(const ChargeProfile& old, const DirectCheck::Errors& errors, const ChargeProfile& now,
             double tolerance) {
  // Beyond what the profile shows, errors differ by less than this. Charges that make multipoles of the same
  // size are of one pattern, as two random sets are. Those of quite another, such as smooth ones, need a
  // check.
  const auto size_of_multipoles = [](const ChargeProfile& each, int kind) {
    return each.ratios[kind][1] / each.ratios[kind][0];
  };
  bool is_same = true;
  bool is_safe = old.is_spread && now.is_spread && errors.carriers >= many;
  for (int kind = 0; kind < 2; ++kind) {
    if (!now.wanted[kind]) continue;
    const long double growth = size_of_multipoles(now, kind) / size_of_multipoles(old, kind);
    const double chance = std::abs(growth - 1) < 0.1 ? 1.3 : 2;
    is_safe &= !errors.vanishes[kind] && growth > 0.5 && growth < 2;
    for (int measure = 0; measure < 2; ++measure) {
      const long double before = old.ratios[kind][measure];
      const long double after = now.ratios[kind][measure];
      is_same &= std::abs(after - before) <= 1e-5 * std::min(before, after);
      is_safe &= chance * errors.bounds[kind] * after <= tolerance * before;
    }
  }
  return is_same || is_safe;
}

}  // namespace

ChargeProfile::ChargeProfile(const Communicator& world, Operations& operations, const Strided& charges,
                             const ConstResults& results, const Norms& translated, Index translations)
    : wanted(results.wanted) {
  const auto [of_charges, of_squares] = roots_of_sums(world, operations.even_powers_of(charges));
  is_spread = world.reduced(translations, Reduction::sum) >= many_translations &&
              squared(squared(of_charges) / of_squares) >= many;
  const Norms field = roots_of_sums(world, operations.squares_of(results));
  // A field that has overflowed, or was not computed, must be like no other.
  for (int kind = 0; kind < 2; ++kind)
    ratios[kind] = std::isinf(field[kind]) || !wanted[kind]
                       ? Norms{NAN, NAN}
                       : Norms{of_charges / field[kind], translated[kind] / field[kind]};
}

void CheckedCharges::add(const ChargeProfile& profile, const DirectCheck::Errors& errors) {
  constexpr std::size_t most_kept = 16;
  if (checked_.size() == most_kept) checked_.erase(checked_.begin());
  checked_.emplace_back(profile, errors);
}

std::optional<DirectCheck::Errors> CheckedCharges::vouching_for(const ChargeProfile& profile,
                                                                double tolerance) const {
  for (const auto& [old, errors] : checked_) {
    if (vouches(old, errors, profile, tolerance)) return errors;
  }
  return std::nullopt;
}

}  // namespace roofbeam::fmm
