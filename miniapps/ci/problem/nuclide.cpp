#include "miniapps/ci/problem/nuclide.hpp"

#include <fmt/format.h>

#include <string_view>

#include "common/base/text.hpp"

namespace roofbeam::ci {

std::string nuclide_name(const std::array<int, 2>& core, const std::array<int, 2>& valence) {
  constexpr std::string_view symbols =  // Two letters for each charge, from 0.
      "n H HeLiBeB C N O F NeNaMgAlSiP S ClArK CaScTiV CrMnFeCoNiCuZnGaGeAsSeBrKrRbSrY Zr"
      "NbMoTcRuRhPdAgCdInSnSbTeI XeCsBaLaCePrNdPmSmEuGdTbDyHoErTmYbLuHfTaW ReOsIrPtAuHg"
      "TlPbBiPoAtRnFrRaAcThPaU NpPuAmCmBkCfEsFmMdNoLrRfDbSgBhHsMtDsRgCnNhFlMcLvTsOg";
  const std::size_t protons = std::abs(core[proton] + valence[proton]);
  const std::size_t neutrons = std::abs(core[neutron] + valence[neutron]);
  if (2 * protons >= symbols.size()) return fmt::format("Z = {}, N = {}", protons, neutrons);
  return fmt::format("{}{}", protons + neutrons, trim(symbols.substr(2 * protons, 2)));
}

std::optional<std::array<int, 2>> symmetric_core(double mass_number) {
  for (const int magic : {2, 8, 20, 28, 50}) {
    if (mass_number == 2 * magic) return std::array{magic, magic};
  }
  return std::nullopt;
}

}  // namespace roofbeam::ci
