#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam {

inline constexpr int most_events = 16;
using EventCounts = std::array<Index, most_events>;

/// PAPI events, running on every OpenMP thread for the life of this object.
class Counters {
 public:
  /// Throws InputError, naming the event, if one cannot be counted together with those before it.
  Counters(const std::vector<std::string>& events, int threads);
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;
  ~Counters();

  /// The totals of the calling thread, whose OpenMP number is `thread`. False if they could not be read.
  bool read(int thread, EventCounts& totals) const noexcept;

 private:
  struct Threads;
  std::unique_ptr<Threads> threads_;
};

/// Why these events cannot be counted together, or nothing if they can.
std::string obstacle_to_counting(const std::vector<std::string>& events);

}  // namespace roofbeam
