#pragma once

#include "common/base/region_model.hpp"

namespace roofbeam::models {

/// Moves the bytes of an `Exchange` that stay within a node from the model's messages to its `shared_bytes`.
void share_within_nodes(RegionModel& model, const Layout& layout);

}  // namespace roofbeam::models
