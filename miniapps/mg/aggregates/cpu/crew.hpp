#pragma once

// The threads that run a task.

#include <atomic>
#include <new>

#include "common/measure/profiler.hpp"
#include "miniapps/mg/aggregates/cpu/kernels/kernels.hpp"
#include "miniapps/mg/cpu/subnormals.hpp"

namespace roofbeam::mg::aggregates::cpu {

struct Crew {
  /// Runs `body(Worker&)` on one thread or on all, by how many values the task goes through.
  template <class Body>
  void share(Index values, const Body& body) const {
    region.parallel(threads_for(values), body);
  }
  template <class Body>
  void share_floats(Index values, const Body& body) const {
    share(values, [&](Worker& worker) {
      const mg::cpu::FlushedSubnormals meanwhile(true);
      body(worker);
    });
  }

  /// Hands out unequal jobs that may allocate: `body(job, Scratch&, Worker&)`. Returns each thread's scratch.
  template <class Scratch, class Body>
  std::vector<Scratch> deal(Index jobs, const Body& body) const {
    std::vector<Scratch> scratch(jobs > 1 ? region.threads() : 1);
    std::atomic<Index> next = 0;
    std::atomic<bool> lacks_memory = false;
    region.parallel(to_int(scratch.size()), [&](Worker& worker) {
      try {
        for (Index job = next++; job < jobs; job = next++) body(job, scratch[worker.index()], worker);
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

  /// Parts of a task that do not depend on the threads keep their findings apart. Summed in order, those
  /// then have the same bits on any number.
  void expect_yields(Index parts) const { yields.resize(parts); }
  Yield total_yield() const {
    Yield total;
    for (const Yield& part : yields) total += part;
    return total;
  }

  int threads_for(Index values) const { return values < 8192 ? 1 : region.threads(); }

  const Region& region;
  const Kernels& kernels;
  std::vector<Yield>& yields;
};

}  // namespace roofbeam::mg::aggregates::cpu
