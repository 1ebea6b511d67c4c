#pragma once

#include <nlohmann/json_fwd.hpp>

namespace roofbeam {

/// Keeps keys in the order written, so that files read from the general to the particular.
using Json = nlohmann::ordered_json;

}  // namespace roofbeam
