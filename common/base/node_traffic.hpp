#pragma once

// Which of a region's messages stay within a node.

#include "common/base/region_model.hpp"

namespace roofbeam::models {

/// What stands for messages that have no pattern: they go one after the other to a distant rank.
Pattern to_distant_ranks(const Work& of_busiest, Index ranks);

/// Moves the bytes of an `Exchange` that stay within a node from the model's messages to its `shared_bytes`,
/// and tells its patterns. On several nodes, it takes the share that stays of those patterns' messages.
void share_within_nodes(RegionModel& model, const Layout& layout);

}  // namespace roofbeam::models
