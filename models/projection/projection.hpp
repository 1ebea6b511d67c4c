#pragma once

#include "common/base/json.hpp"

namespace roofbeam::models {

/// Evaluates every model of the paper. The request has `machines`, a list of files, and any options of
/// `roofbeam project`. Throws InputError.
Json project(const Json& request);

}  // namespace roofbeam::models
