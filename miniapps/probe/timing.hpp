#pragma once

#include <functional>

#include "common/parallel/communicator.hpp"

namespace roofbeam::probe {

/// Every figure is measured once in each pass, so that a slow spell spoils none.
inline constexpr int passes = 3;

/// The highest rate at which the ranks of `team` together get through `task(rounds)`, which returns the
/// amount that it did. The highest, because noise only ever slows a machine. Collective.
double best_rate(const Communicator& team, const std::function<Index(Index rounds)>& task);

/// The ranks that take part run `measure` with a communicator of their own, while the others sleep.
/// Every rank gets the result. Collective.
double measure_on(const Communicator& world, bool takes_part,
                  const std::function<double(const Communicator&)>& measure);

}  // namespace roofbeam::probe
