#include "common/system/rehearsal.hpp"

#include <dlfcn.h>

namespace roofbeam {

Rehearsal* rehearsal() {
  static const auto* const found = static_cast<Rehearsal* const*>(dlsym(RTLD_DEFAULT, "roofbeam_rehearsal"));
  return found != nullptr ? *found : nullptr;
}

}  // namespace roofbeam
