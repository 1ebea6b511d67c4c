#include "miniapps/combi/task.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "common/base/errors.hpp"
#include "common/base/thrown.hpp"

namespace roofbeam::combi {

std::vector<double> agreed_costs(const Scheme& scheme, GridChoice choice,
                                 const std::function<double(int)>& cost, const Communicator& ranks) {
  std::vector<double> costs(scheme.levels().size());
  const auto ask = [&] {
    for (const int member : chosen_grids(scheme, choice)) costs[member] = cost(member);
  };
  throw_together(ranks, thrown_by(ask), ranks.rank());
  ranks.agree([&] {
    const auto is_bad = [](double each) { return !std::isfinite(each) || each < 0; };
    if (const auto bad = std::ranges::find_if(costs, is_bad); bad != costs.end()) {
      throw InputError(fmt::format("a cost must be finite and not negative, and that of the grid {} is {}",
                                   fmt::join(scheme.levels()[bad - costs.begin()], ","), *bad));
    }
  });
  ranks.all_reduce(costs, Reduction::max);
  return costs;
}

}  // namespace roofbeam::combi
