#include "models/region_model.hpp"

#include <nlohmann/json.hpp>

namespace roofbeam::models {

Work parse_work(const Json& work) {
  return {work.at("flops"), work.at("bytes"), work.at("messages"), work.at("message_bytes")};
}

Json describe(const Work& work) {
  return {{"flops", work.flops},
          {"bytes", work.bytes},
          {"messages", work.messages},
          {"message_bytes", work.message_bytes}};
}

Json describe(const RegionModel& model) {
  Json described = describe(model.total);
  described.update(Json{{"calls", model.calls},
                        {"busiest_rank", describe(model.busiest)},
                        {"working_set_bytes", model.working_set_bytes},
                        {"group_size", model.group_size},
                        {"group_stride", model.group_stride}});
  if (!model.fitted_as.empty()) described["fitted_as"] = model.fitted_as;
  return described;
}

RegionModel parse_region_model(const std::string& path, const Json& described) {
  return {.path = path,
          .calls = described.at("calls"),
          .total = parse_work(described),
          .busiest = parse_work(described.at("busiest_rank")),
          .working_set_bytes = described.at("working_set_bytes"),
          .group_size = described.at("group_size"),
          .group_stride = described.at("group_stride"),
          .fitted_as = described.value("fitted_as", "")};
}

}  // namespace roofbeam::models
