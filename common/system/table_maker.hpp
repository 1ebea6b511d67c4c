#pragma once

// Large tables that all ranks hold alike, and that those of a node may share.

#include <functional>
#include <memory>
#include <span>

#include "common/base/index.hpp"

namespace roofbeam {

/// Writes one of so many parts into the whole table, which is zeroed.
using FillPart = std::function<void(std::span<std::byte> table, int part, int parts)>;
/// Returns the filled table. It may be collective, so all ranks call it alike.
using TableMaker = std::function<std::shared_ptr<const void>(Index bytes, const FillPart& fill)>;

}  // namespace roofbeam
