#include "api/thread_settings.hpp"

#include <omp.h>

namespace roofbeam {

ThreadSettings::ThreadSettings(int threads) : team_(threads) {
  if (threads > 1 && omp_get_active_level() >= omp_get_max_active_levels()) {
    levels_before_ = omp_get_max_active_levels();
    omp_set_max_active_levels(omp_get_active_level() + 1);
  }
  // The team first, since a thread that OpenMP starts now takes its mode from this one.
  if (threads > 1 && fegetexcept() > 0) {
    of_team_.resize(threads);
#pragma omp parallel
    if (const int thread = omp_get_thread_num(); thread > 0) std::feholdexcept(&of_team_[thread]);
  }
  std::feholdexcept(&callers_);
}

ThreadSettings::~ThreadSettings() {
  std::fesetenv(&callers_);
  if (!of_team_.empty()) {
#pragma omp parallel
    if (const int thread = omp_get_thread_num(); thread > 0) std::fesetenv(&of_team_[thread]);
  }
  if (levels_before_) omp_set_max_active_levels(*levels_before_);
}

}  // namespace roofbeam
