#pragma once

// What Linux must be told for the pages of a shared window.

#include <cstddef>

#include "common/base/index.hpp"

namespace roofbeam {

inline constexpr Index huge_page_bytes = Index{2} << 20;

/// Maps the window a second time, where the huge pages of its file are aligned. If that fails, returns
/// `first`.
std::byte* map_for_huge_pages(std::byte* first, Index bytes);

/// Takes the pages of a part now, each near the thread that has its share of the part. False if the window's
/// file system is full, which a plain write would find by a fatal signal.
bool claim_pages(std::byte* part, Index bytes, bool wants_huge_pages);

}  // namespace roofbeam
