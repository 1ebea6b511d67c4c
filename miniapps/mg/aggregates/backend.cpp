#include "miniapps/mg/aggregates/backend.hpp"

#include "miniapps/mg/aggregates/cpu/operations.hpp"

namespace roofbeam::mg::aggregates {

Backend backend_for(const Target& target) { return cpu::backend(cpu::kernels(target.instruction_set)); }

}  // namespace roofbeam::mg::aggregates
