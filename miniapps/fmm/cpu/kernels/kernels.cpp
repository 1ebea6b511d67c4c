#include "miniapps/fmm/cpu/kernels/expansions.hpp"
#include "miniapps/fmm/cpu/kernels/operators.hpp"
#include "miniapps/fmm/cpu/kernels/pairs.hpp"
#include "miniapps/fmm/cpu/kernels/products.hpp"
#include "miniapps/fmm/cpu/kernels/reference.hpp"
#include "miniapps/fmm/cpu/kernels/spreading.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET {

Kernels kernels() {
  return {.pairs = {Pairs<Arithmetic::single>::kernels(), Pairs<Arithmetic::short_double>::kernels(),
                    Pairs<Arithmetic::full_double>::kernels()},
          .sum_exactly = sum_exactly,
          .sum_reference = sum_reference,
          .spread_charges = spread_charges,
          .p2m = p2m,
          .l2p = l2p,
          .single_products = Products<float>::kernels(),
          .double_products = {Products<double>::kernels(), reflect_rows, green_by_parity},
          .multiply_spectra = multiply_spectra};
}

}  // namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
