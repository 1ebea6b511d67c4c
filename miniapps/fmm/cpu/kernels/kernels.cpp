#include "miniapps/fmm/cpu/kernels/expansions.hpp"
#include "miniapps/fmm/cpu/kernels/pairs.hpp"
#include "miniapps/fmm/cpu/kernels/products.hpp"
#include "miniapps/fmm/cpu/kernels/reference.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET {

Kernels kernels() {
  return {.pairs = {Pairs<Arithmetic::single>::kernels(), Pairs<Arithmetic::short_double>::kernels(),
                    Pairs<Arithmetic::full_double>::kernels()},
          .sum_exactly = sum_exactly,
          .sum_reference = sum_reference,
          .p2m = p2m,
          .l2p = l2p,
          .single_products = Products<float>::kernels(),
          .double_products = Products<double>::kernels(),
          .multiply_spectra = multiply_spectra};
}

}  // namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
