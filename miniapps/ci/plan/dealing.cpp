#include "miniapps/ci/plan/dealing.hpp"

#include <numeric>

namespace roofbeam::ci {
namespace {

bool is_cheaper(const TaskPiece& a, const TaskPiece& b) {
  return std::pair(a.cost, b.task) < std::pair(b.cost, a.task);
}

/// Each piece with its hand, or nothing if some hand would get more than `capacity`. A piece of several units
/// takes at most the part `largest` of that, unless a single unit would cost nearly as much.
std::vector<std::pair<TaskPiece, Index>> fit_within(double capacity, double largest,
                                                    std::vector<TaskPiece> waiting, Hands hands,
                                                    const std::function<double(Index, Range)>& cost_of) {
  constexpr double least_gain = 1.3;
  std::vector<std::pair<TaskPiece, Index>> placed;
  std::priority_queue left(&is_cheaper, std::move(waiting));
  while (!left.empty()) {
    TaskPiece piece = left.top();
    left.pop();
    const Index end = piece.units.end;
    const double most = std::max(largest * capacity, least_gain * cost_of(piece.task, {end - 1, end}));
    while (hands.least_load() + piece.cost > capacity || (piece.cost > most && piece.units.size() > 1)) {
      if (--piece.units.end == piece.units.begin) return {};
      piece.cost = cost_of(piece.task, piece.units);
    }
    placed.emplace_back(piece, hands.give(piece.cost));
    if (const Range rest{piece.units.end, end}; !rest.empty())
      left.push({piece.task, rest, cost_of(piece.task, rest)});
  }
  return placed;
}

}  // namespace

std::vector<std::vector<TaskPiece>> cut_and_deal(std::span<const Index> units, Index team_size, int threads,
                                                 const std::function<double(Index, Range)>& cost_of,
                                                 double largest) {
  constexpr double growth = 1.02;
  std::vector<TaskPiece> whole;
  double capacity = 0;
  for (Index task = 0; task < std::ssize(units); ++task) {
    whole.push_back({task, {0, units[task]}, cost_of(task, {0, units[task]})});
    capacity = std::max(capacity, cost_of(task, {0, 1}));
  }
  capacity = std::max(capacity, total_cost(whole) / real(team_size * threads));
  const Hands hands(std::min(team_size * threads, std::reduce(units.begin(), units.end())));
  std::vector<std::pair<TaskPiece, Index>> placed;
  while (placed.empty() && !whole.empty())
    placed = fit_within(capacity *= growth, largest, whole, hands, cost_of);
  std::vector<std::vector<TaskPiece>> dealt(team_size);
  for (const auto& [piece, hand] : placed) dealt[hand % team_size].push_back(piece);
  for (std::vector<TaskPiece>& own : dealt) std::ranges::stable_sort(own, std::greater(), &TaskPiece::cost);
  return dealt;
}

}  // namespace roofbeam::ci
