#include "common/record/node_traffic.hpp"

namespace roofbeam::models {

void share_within_nodes(RegionModel& model, const Layout& layout) {
  if (layout.nodes() > 1) return;
  const auto move = [](Work& work, Work& exchanged) {
    work += -1 * exchanged + Work{.shared_bytes = exchanged.message_bytes};
    exchanged = {};
  };
  move(model.total, model.exchanged);
  move(model.busiest, model.exchanged_by_busiest);
}

}  // namespace roofbeam::models
