#include "analysis/gpu_models.hpp"

#include "models/projection/costs.hpp"

namespace roofbeam::models {
namespace {

Json describe_roofline(const Gpus& gpus) {
  const auto level = [&](const char* name, double bandwidth) {
    return Json{{"name", name}, {"bytes_per_second", bandwidth}, {"ridge", gpus.peak_flops / bandwidth}};
  };
  return {{"flops_per_second", gpus.peak_flops},
          {"levels", {level("L2", gpus.cache_bandwidth), level("memory", gpus.memory_bandwidth)}}};
}

/// Each is given the job's counted work, shared evenly among the ranks.
Json by_the_paper(const Gpus& gpus, const Run& run) {
  Work work;
  for (const FittedRegion& region : run.regions) work += region.counted;
  const double ranks = real(run.layout.ranks);
  const double flops = real(work.flops) / ranks;
  const double bytes = real(work.bytes) / ranks;
  const EnergyModel& energy = energy_models.front();
  return {{"roofline_seconds",
           seconds_overlapped({.flops = gpus.peak_flops, .memory_bandwidth = gpus.memory_bandwidth}, flops,
                              bytes)},
          {"link_seconds", 2 * real(run.unknowns * double_bytes) / ranks / gpus.link_bandwidth},
          {"joules", ranks * energy.joules(flops, bytes)}};
}

}  // namespace

Json describe_gpu_models(const Gpus& gpus, const std::vector<Run>& runs) {
  Json described{{"roofline", describe_roofline(gpus)},
                 {"energy_model", energy_models.front().name},
                 {"runs", Json::object()}};
  for (const Run& run : runs) {
    if (run.gpu_bytes > 0) described["runs"][run.file] = by_the_paper(gpus, run);
  }
  return described;
}

}  // namespace roofbeam::models
