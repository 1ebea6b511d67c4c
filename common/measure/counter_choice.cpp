#include "common/measure/counter_choice.hpp"

#include "common/measure/counters.hpp"

namespace roofbeam {

Wishes default_wishes() {
  return {{"PAPI_TOT_CYC"},
          {"PAPI_TOT_INS"},
          {"PAPI_DP_OPS", "PAPI_FP_OPS"},
          {"PAPI_L3_TCM", "PAPI_L2_TCM", "PAPI_L2_DCM"},
          {"PAPI_L1_DCM"}};
}

CounterChoice choose_counters(const Communicator& world, const Wishes& wishes) {
  CounterChoice choice;
  std::string first_obstacle;
  for (const auto& alternatives : wishes) {
    for (const std::string& event : alternatives) {
      choice.events.push_back(event);
      const std::string obstacle = obstacle_to_counting(choice.events);
      const int hindered = world.first_rank_where(!obstacle.empty());
      if (hindered == world.size()) break;
      if (first_obstacle.empty()) first_obstacle = world.broadcast(obstacle, hindered);
      choice.events.pop_back();
    }
  }
  if (choice.events.empty()) choice.why_none = first_obstacle;
  return choice;
}

}  // namespace roofbeam
