#include "miniapps/fmm/plan/method.hpp"

#include <algorithm>
#include <cmath>

namespace roofbeam::fmm {

ExpansionMethod ExpansionMethod::for_tolerance(M2l m2l, double tolerance) {
  ExpansionMethod method{m2l, lowest_order};
  while (method.order < method.highest_order() && method.tolerance_met() > tolerance) ++method.order;
  return method;
}

int ExpansionMethod::highest_order() const {
  constexpr std::array highest{38, 24, 30};
  return highest.at(static_cast<std::size_t>(m2l));
}

double ExpansionMethod::tolerance_met() const {
  const double digits = m2l == M2l::taylor ? 1.25 + 0.32 * degree() : 0.7 + 0.385 * degree();
  return std::pow(10.0, -digits);
}

int ExpansionMethod::degree() const { return m2l == M2l::fft ? (order - 1) * 13 / 8 : order - 1; }

Index ExpansionMethod::face_points() const { return round_up(ceil_div(Index{52} * (degree() + 2), 100), 2); }

Compression ExpansionMethod::compression(const BoxOffset& offset) const {
  int square = 0;
  int gap_square = 0;
  for (const int along : offset) {
    const int gap = std::max(0, std::abs(along) - 1);
    square += along * along;
    gap_square += gap * gap;
  }
  // Terms fall faster with their degree across a wider gap.
  const double share = std::max(0.76, 1 / std::sqrt(std::sqrt(gap_square)));
  const auto kept = std::min<Index>(order, std::llround(std::ceil(share * order + 0.3)));
  const double digits = 1.3 + 0.385 * degree();
  const double root_of_rank = digits / std::log10(1.6 * std::pow(square, 1.175));
  return {kept * kept, std::min(kept * kept, round_up(std::llround(root_of_rank * root_of_rank + 0.5), 4))};
}

double ExpansionMethod::recurrence_steps() const { return real(Index{degree() + 1} * (degree() + 2) / 2); }

double ExpansionMethod::conversion_flops() const {
  if (m2l == M2l::compressed) return 0;
  if (m2l == M2l::taylor) return 2 * real(terms() * taylor_terms());
  const double cells = real(padded_grid());
  return 2 * real(terms() * surface_points()) + std::round(2.5 * cells * std::log2(cells));
}

Index ExpansionMethod::m2l_flops(const BoxOffset& offset) const {
  if (m2l == M2l::fft) return 8 * half_spectrum();
  if (m2l == M2l::taylor) return 2 * taylor_terms() * taylor_terms();
  const auto [kept, rank] = compression(offset);
  return 4 * kept * rank;
}

}  // namespace roofbeam::fmm
