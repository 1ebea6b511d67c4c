#pragma once

#include <memory>
#include <string>

#include "miniapps/mg/exchange.hpp"
#include "miniapps/mg/stages.hpp"

namespace roofbeam::mg {

/// Where u comes from when a cycle begins on a level.
enum class Start : std::uint8_t { zero, current, interpolated };

/// One rank's part of a level, which may be empty, and the two legs of a cycle on it. Every rank makes every
/// call. The caller opens the level's region.
class Level {
 public:
  /// Lengths count in `unit`. `coarser` is the next level, if there is one.
  Level(const Team& team, std::size_t index, double unit, const Kernels& kernels,
        std::span<ThreadState> states, Level* coarser);
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;

  /// Smooths, and restricts the residual to the next level's f.
  void descend(Start start);
  /// Adds the next level's u, and smooths. With `measure`, returns this rank's sum of the squared residual.
  double ascend(bool measure);
  /// Restricts a field to one of the next level, with its ghosts where that level needs those of f.
  void restrict_to(const Field& fine, const GridTransfer& transfer, const Field& coarse);
  void restrict_f() { restrict_to(f, link_->restriction, link_->coarser.f); }
  GridTransfer restriction(const std::array<Sampling, 3>& sampling) const;
  void fill_ghosts(const Field& field) { halo_.run(field); }
  /// Runs stages in one pass, as a region, and returns their sum.
  double run(std::string_view region, std::span<const Stage> pass);
  double run(std::string_view region, const Stage& stage) { return run(region, {&stage, 1}); }

  const std::string name;
  const LevelPlan& plan;
  const Layout layout;
  Stencil stencil;
  const Stages stages;
  Field u;
  Field f;

 private:
  /// What joins a level to the next.
  struct Link {
    Link(const Team& team, std::size_t index, const Layout& fine, Level& next);

    Level& coarser;
    Layout image;
    Field correction;  ///< Only if the next level gathers: its u, where this rank needs it,
    Field restricted;  ///< and its f, where this rank makes it.
    Exchange margin;
    Exchange down;
    Exchange up;
    GridTransfer restriction;
    GridTransfer interpolation;
  };

  void descend_fused(Start start);
  double ascend_fused(bool measure);
  void add_sweeps(std::vector<Stage>& pass, bool after, const Shape& last_depth, Index words) const;
  void smooth(bool after, bool ghosts_are_filled);
  int colour_of(int half_sweep, bool after) const;
  const Field& fetch_correction();
  const Field& image_for(const Field& coarse) const { return plan.gathers ? link_->restricted : coarse; }

  const Team& team_;
  std::span<ThreadState> states_;
  Blocking blocking_;
  Field spare_;  ///< For separate passes: the residual, or Jacobi's next u.
  Exchange halo_;
  std::unique_ptr<Link> link_;  ///< None on the coarsest level.
};

}  // namespace roofbeam::mg
