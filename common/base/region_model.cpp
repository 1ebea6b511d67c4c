#include "common/base/region_model.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace roofbeam::models {

Work parse_work(const Json& work) {
  return {work.at("flops"), work.at("bytes"), work.at("messages"), work.at("message_bytes"),
          work.value("shared_bytes", Index{0})};
}

Json describe(const Work& work) {
  return {{"flops", work.flops},
          {"bytes", work.bytes},
          {"messages", work.messages},
          {"message_bytes", work.message_bytes},
          {"shared_bytes", work.shared_bytes}};
}

Json describe(const RegionModel& model) {
  Json described = describe(model.total);
  described.update(Json{{"calls", model.calls},
                        {"busiest_rank", describe(model.busiest)},
                        {"working_set_bytes", model.working_set_bytes}});
  if (model.lane_use != 1) described["lane_use"] = model.lane_use;
  if (model.steps > 0) described["steps"] = model.steps;
  for (const Pattern& pattern : model.patterns) described["patterns"].push_back(describe(pattern));
  if (!model.fitted_as.empty()) described["fitted_as"] = model.fitted_as;
  if (model.waits_for_loads) described["waits_for_loads"] = true;
  if (model.thread_use != 1) described["thread_use"] = model.thread_use;
  if (model.meetings > 0) described["meetings"] = model.meetings;
  if (model.device != Device::cpu) described["device"] = name_of(model.device, device_names);
  if (model.is_transfer) described["is_transfer"] = true;
  return described;
}

RegionModel parse_region_model(const std::string& path, const Json& described) {
  RegionModel model{.path = path,
                    .calls = described.at("calls"),
                    .total = parse_work(described),
                    .busiest = parse_work(described.at("busiest_rank")),
                    .working_set_bytes = described.at("working_set_bytes"),
                    .lane_use = described.value("lane_use", 1.0),
                    .steps = described.value("steps", Index{0}),
                    .fitted_as = described.value("fitted_as", ""),
                    .waits_for_loads = described.value("waits_for_loads", false),
                    .thread_use = described.value("thread_use", 1.0),
                    .meetings = described.value("meetings", Index{0}),
                    .device = parse_choice<Device>(described.value("device", "cpu"), device_names),
                    .is_transfer = described.value("is_transfer", false)};
  for (const Json& pattern : described.value("patterns", Json::array()))
    model.patterns.push_back(parse_pattern(pattern));
  const Work& work = model.busiest;
  if (model.lane_use <= 0 || model.thread_use <= 0 ||
      std::min({model.calls, model.steps, model.working_set_bytes, work.flops, work.bytes, work.messages,
                work.message_bytes, work.shared_bytes, model.meetings}) < 0)
    throw InputError("the modelled work of " + path + " is negative");
  return model;
}

}  // namespace roofbeam::models
