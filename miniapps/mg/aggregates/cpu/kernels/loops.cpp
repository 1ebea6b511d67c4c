// Compiled once for each instruction set.

#include "miniapps/mg/aggregates/cpu/kernels/graph_loops.hpp"
#include "miniapps/mg/aggregates/cpu/kernels/grid_loops.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::mg::aggregates::cpu::ROOFBEAM_TARGET {

Kernels kernels() {
  return {{relax<Relaxation::from_zero>, relax<Relaxation::mean>, relax<Relaxation::mean_and_step>,
           relax<Relaxation::step>},
          find_red_residual,
          correct_red,
          measure_correction,
          turn_direction,
          multiply_direction,
          advance,
          balance_fluxes,
          sweep_forward,
          find_left,
          sum_children,
          add_parents,
          sweep_backward,
          multiply,
          measure_second,
          blend};
}

}  // namespace roofbeam::mg::aggregates::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
