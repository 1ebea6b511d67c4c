#include "miniapps/mg/aggregates/plan/elimination.hpp"

#include <numeric>

namespace roofbeam::mg::aggregates {

std::vector<double> eliminate(const NodeGraph& graph) {
  const Index n = graph.size();
  std::vector<double> rows((n + 1) * n);
  std::vector<double> walls(n);
  const std::span<double> shares = std::span(rows).last(n);
  for (Index i = 0; i < n; ++i) {
    walls[i] = graph.nodes[i].wall;
    for (const auto [to, conductance] : graph.nodes[i].links()) {
      rows[i * n + to] += conductance;
      shares[i] += conductance;
    }
  }
  const double all = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = all > 0 ? share / all : 0;

  for (Index i = 0; i < n; ++i) {
    double* const star = rows.data() + i * n;
    const double pivot = std::accumulate(star + i + 1, star + n, walls[i]);
    star[i] = pivot > 0 ? 1 / pivot : 0;
    for (Index j = i + 1; j < n; ++j) {
      const double part = star[j] * star[i];
      if (part == 0) continue;
      walls[j] += part * walls[i];
      for (Index k = j + 1; k < n; ++k) rows[j * n + k] += part * star[k];
    }
  }
  return rows;
}

}  // namespace roofbeam::mg::aggregates
