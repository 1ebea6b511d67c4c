#pragma once

// What a process's environment says of how it was started.

#include <span>
#include <string_view>
#include <vector>

namespace roofbeam {

/// As `NAME=value`.
std::vector<std::string_view> environment_variables();

/// Whether it is surely a rank, so that even `--help` must be left to the first.
bool is_known_rank(std::span<const std::string_view> variables);

/// Whether anything hints at other ranks. A wrong yes costs the start of MPI. A wrong no would have every
/// rank solve the whole problem alone.
bool may_have_launcher(std::span<const std::string_view> variables);

}  // namespace roofbeam
