#include "common/base/pattern.hpp"

#include <bit>
#include <nlohmann/json.hpp>

#include "common/base/text.hpp"

namespace roofbeam::models {
namespace {

constexpr std::array<std::string_view, 8> traffic_names{"all_to_all", "butterfly", "allreduce",  "scatter",
                                                        "gather",     "halo",      "curve_halo", "shift"};
constexpr std::array<std::string_view, 3> passage_names{"mpi", "pipes", "in_place"};

}  // namespace

std::vector<RankAxis> groups_of(Index members, Index stride, Index ranks) {
  std::vector<RankAxis> axes{{stride, 1}, {members, stride, 1}, {ranks / members / stride, members * stride}};
  std::erase_if(axes, [](const RankAxis& axis) { return axis.members <= 1; });
  return axes;
}

Json describe(const Pattern& pattern) {
  Json described{{"traffic", name_of(pattern.traffic, traffic_names)},
                 {"times", pattern.times},
                 {"bytes", pattern.bytes},
                 {"axes", Json::array()}};
  for (const RankAxis& axis : pattern.axes) {
    described["axes"].push_back({{"members", axis.members},
                                 {"stride", axis.stride},
                                 {"reach", axis.reach},
                                 {"periodic", axis.periodic}});
  }
  if (pattern.at_once != Pattern().at_once) described["at_once"] = pattern.at_once;
  if (pattern.passage != Passage::mpi) described["passage"] = name_of(pattern.passage, passage_names);
  return described;
}

Pattern parse_pattern(const Json& described) {
  Pattern pattern{.traffic = parse_choice<Traffic>(described.at("traffic").get<std::string>(), traffic_names),
                  .times = described.at("times"),
                  .bytes = described.at("bytes"),
                  .at_once = described.value("at_once", Pattern().at_once),
                  .passage = parse_choice<Passage>(described.value("passage", "mpi"), passage_names)};
  double places = 1;
  bool is_sound = pattern.times >= 0 && pattern.bytes >= 0 && pattern.at_once > 0;
  for (const Json& axis : described.at("axes")) {
    const RankAxis& read = pattern.axes.emplace_back(
        RankAxis{axis.at("members"), axis.at("stride"), axis.at("reach"), axis.at("periodic")});
    places *= real(read.members);
    is_sound &= read.members > 0 && read.stride > 0 && read.stride <= INT32_MAX && read.reach >= 0;
    if (pattern.traffic == Traffic::curve_halo)
      is_sound &= std::has_single_bit(static_cast<std::uint64_t>(read.members));
  }
  const bool is_halo = pattern.traffic == Traffic::halo || pattern.traffic == Traffic::curve_halo;
  if (!is_sound || places > INT32_MAX || (is_halo && pattern.axes.size() > 3))
    throw InputError("a pattern of its messages is impossible");
  return pattern;
}

}  // namespace roofbeam::models
