#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "common/base/json.hpp"

namespace roofbeam {

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace roofbeam
