#pragma once

// The threads that run a task.

#include <atomic>
#include <new>

#include "common/measure/profiler.hpp"
#include "common/parallel/signal.hpp"
#include "miniapps/mg/aggregates/cpu/kernels/kernels.hpp"
#include "miniapps/mg/aggregates/cpu/yield_tree.hpp"
#include "miniapps/mg/aggregates/plan/teams.hpp"
#include "miniapps/mg/cpu/subnormals.hpp"

namespace roofbeam::mg::aggregates::cpu {

struct Crew {
  /// Runs `body(Worker&)` on as many threads as pay for so many values.
  template <class Body>
  void share(Index values, const Body& body) const {
    region.parallel(team_for_values(values, region.threads()), body);
  }
  template <class Body>
  void run_on_floats(int team, const Body& body) const {
    region.parallel(team, [&](Worker& worker) {
      const mg::cpu::FlushedSubnormals meanwhile(true);
      body(worker);
    });
  }
  /// For work that is not counted where it is done.
  void count(const Work& work) const {
    region.parallel(1, [&](Worker& worker) { worker.count(work); });
  }

  /// Hands out unequal jobs that may allocate: `body(job, Scratch&, Worker&)`. Returns each thread's scratch.
  template <class Scratch, class Body>
  std::vector<Scratch> deal(Index jobs, const Body& body) const {
    std::vector<Scratch> scratch(threads_worth_waking(jobs, 1, region.threads()));
    Tickets tickets;
    std::atomic<bool> lacks_memory = false;
    region.parallel(to_int(scratch.size()), [&](Worker& worker) {
      try {
        for (Index job = tickets.take(); job < jobs; job = tickets.take())
          body(job, scratch[worker.index()], worker);
      } catch (const std::bad_alloc&) {
        lacks_memory = true;
      }
    });
    if (lacks_memory) throw std::bad_alloc();
    return scratch;
  }
  /// The same for `body(job)`.
  template <class Body>
  void deal(Index jobs, const Body& body) const {
    deal<std::monostate>(jobs,
                         [&](Index job, std::monostate& /*scratch*/, Worker& /*worker*/) { body(job); });
  }

  template <class Value>
  void fill(Value* values, Index count, Value value) const {
    share(count, [&](Worker& worker) {
      const Range mine = worker.share({0, count});
      std::fill(values + mine.begin, values + mine.end, value);
    });
  }

  const Region& region;
  const Kernels& kernels;
  YieldTree& yields;
};

}  // namespace roofbeam::mg::aggregates::cpu
