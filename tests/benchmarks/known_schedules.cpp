// Regions whose bounds on 16 threads are known, for test_schedule.py. Their tasks use up a given CPU time.

#include <ctime>

#include "common/measure/profiler.hpp"
#include "common/parallel/signal.hpp"

using namespace roofbeam;

namespace {

void work_for(int units) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return real(time.tv_sec) + 1e-9 * real(time.tv_nsec);
  };
  for (const double end = now() + 1e-3 * units; now() < end;) relax_core();
}

void run_known_schedules(Profiler& profiler) {
  const Region job(profiler, "job");
  {
    const Region region(profiler, "serial_part");
    work_for(1);
    region.parallel([](const Worker& /*worker*/) { work_for(1); });
  }
  Region(profiler, "queue").parallel([](const Worker& /*worker*/) {
#pragma omp for schedule(dynamic)
    for (int task = 0; task < 31; ++task) work_for(task == 0 ? 2 : 1);
  });
  Region(profiler, "critical").parallel([](const Worker& /*worker*/) {
#pragma omp critical
    work_for(1);
  });
  with_standing_team(profiler.threads(), [&] {
    Region(profiler, "barrier").parallel(4, [](Worker& worker) {
      work_for(worker.index() < 2 ? 1 : 0);
      worker.barrier();
      work_for(worker.index() < 2 ? 0 : 1);
    });
    Signal done;
    Region(profiler, "chain").parallel([&](const Worker& worker) {
      done.wait_for(Index{4} * (worker.index() / 4));
      work_for(1);
      done.raise();
    });
  });
}

}  // namespace

int main() {
  Profiler profiler(16);
  for (int repeat = 0; repeat < 5; ++repeat) run_known_schedules(profiler);
}
