#include "miniapps/ci/cpu/kernels/groups.hpp"
#include "miniapps/ci/cpu/kernels/like.hpp"
#include "miniapps/ci/cpu/kernels/singles.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::ci::cpu::ROOFBEAM_TARGET {
namespace {

// NOLINTBEGIN(readability-non-const-parameter): written through the move
void pack(const Strip& strip, const double* x, double* packed) { move_strip(strip, IntoPacked{x, packed}); }
void unpack(const Strip& strip, const double* packed, double* y) {
  move_strip(strip, OutOfPacked{y, packed});
}
// NOLINTEND(readability-non-const-parameter)

}  // namespace

Kernels kernels() { return {lanes, pack, unpack, like, single, groups}; }

}  // namespace roofbeam::ci::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
