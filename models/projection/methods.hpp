#pragma once

// What plain versions of the FFT, the FMM and multigrid ask of one node, by the models of Ibeid, Olson and
// Gropp. Numbers in brackets are their equations. docs/projections.md says how the two readings differ.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "models/projection/system.hpp"

namespace roofbeam::models {

enum class Reading : std::uint8_t { printed, working };
inline constexpr std::array<std::string_view, 2> reading_names{"printed", "working"};

struct PaperProblem {
  double points = 1;
  double leaf_size = 64;
  double order = 4;
  double sweeps = 2;  ///< On each level.
};

struct Messages {
  double messages = 0;
  double bytes = 0;
};

struct KernelDemand {
  double flops = 0;
  std::optional<double> memory_bytes;  ///< Absent where the operators leave no cache, and the model fails.
  double data_bytes = 0;               ///< That a fault could strike.
  double device_bytes = 0;             ///< To an accelerator and back.
  std::vector<Messages> exchanges;
  std::optional<double> misses;  ///< (17) and (19), where they apply.
};

enum class PaperExpansion : std::uint8_t { kifmm, cartesian };

/// Table 3: the growth of an M2L with the order.
struct ExpansionGrowth {
  std::string_view name;
  double (*of_order)(double order);
};
extern const std::array<ExpansionGrowth, 5> expansion_growths;

/// Table 1: the boxes in a shell this deep around a cube of boxes.
double halo_boxes(double side, double depth);
inline constexpr double boxes_of_a_global_level = 208;

/// (4): the cycles that reduce an error to the tolerance.
double cycles_to(double tolerance, double rate);

/// The paper's bound on that rate, from the condition number of a Dirichlet grid with this side.
double bound_on_rate(double side, double sweeps);

class PaperMethods {
 public:
  PaperMethods(const System& system, const PaperProblem& problem, Reading reading);

  /// One complex transform: (9), (10), and (11) or on a torus (12).
  KernelDemand fft(bool on_torus) const;
  /// Two real transforms and a scaling. It has only a working reading.
  KernelDemand poisson_by_fft() const;
  KernelDemand p2p() const;                          ///< (13), (17), (18), (21)
  KernelDemand m2l(PaperExpansion expansion) const;  ///< (14), (15), (19), (20), (22)
  KernelDemand v_cycle() const;                      ///< (23) to (26)

  /// (16), for a matrix of a 3-D mesh with this many entries in a row.
  double sparse_product_misses(double entries) const;
  /// In values, once the 316 operators of this size are held.
  double free_cache(double operator_size) const;

 private:
  bool is_printed() const { return reading_ == Reading::printed; }
  bool sends() const { return is_printed() || nodes_ > 1; }
  std::vector<Messages> transposes(int count, double values, double congestion) const;
  std::vector<Messages> multipole_halos(double values_in_a_box) const;

  PaperProblem problem_;
  Reading reading_;
  double nodes_;
  double points_;  ///< On a node, like the leaves.
  double leaves_;
  double side_;
  double cache_;  ///< In real values, like the line.
  double line_;
};

}  // namespace roofbeam::models
