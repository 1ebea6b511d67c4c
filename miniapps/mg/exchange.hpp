#pragma once

#include <vector>

#include "common/measure/profiler.hpp"
#include "common/parallel/communicator.hpp"
#include "miniapps/mg/route.hpp"

namespace roofbeam::mg {

/// What every part of the solver works with.
struct Team {
  const Plan& plan;
  const Communicator& world;
  Profiler& profiler;
  Shape position;

  /// Starting threads costs as much as a few thousand cells.
  int threads_for(Index cells) const { return cells < 16'000 ? 1 : profiler.threads(); }
};

/// Moves cells along some routes, in the region `exchange`.
class Exchange {
 public:
  /// `in_place` means that source and destination are one field, so that a rank's own cells need no copy.
  Exchange(const Team& team, const std::vector<Route>& routes, bool in_place);

  /// Collective among the ranks that the routes join.
  void run(const Field& from, const Field& to);
  void run(const Field& field) { run(field, field); }

 private:
  struct Messages {
    std::vector<Parcel> parcels;
    Array buffer;
  };

  template <class Copy>
  void copy_parcels(std::string_view region, const Messages& messages, Copy copy) const;

  const Team& team_;
  Messages outgoing_;
  Messages incoming_;
  std::vector<Piece> kept_;
  Index kept_values_ = 0;
  Requests requests_;
};

}  // namespace roofbeam::mg
