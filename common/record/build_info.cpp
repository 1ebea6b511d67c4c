#include "common/record/build_info.hpp"

#include "generated/build_settings.hpp"
#include "generated/commit.hpp"

namespace roofbeam {

BuildInfo build_info() { return {ROOFBEAM_VERSION, ROOFBEAM_COMMIT, ROOFBEAM_COMPILER, ROOFBEAM_FLAGS}; }

}  // namespace roofbeam
