#pragma once

#include <string_view>

namespace roofbeam {

struct BuildInfo {
  std::string_view version;
  std::string_view commit;
  std::string_view compiler;
  std::string_view flags;
};

/// Alone in its source file, so that a new commit recompiles nothing else.
BuildInfo build_info();

}  // namespace roofbeam
