#pragma once

#include "common/base/work.hpp"
#include "common/gpu/table.hpp"
#include "miniapps/ci/cuda/product_kernels.hpp"
#include "miniapps/ci/plan/gpu_panels.hpp"
#include "miniapps/ci/plan/teams.hpp"

namespace roofbeam::ci::cuda {

/// One force in one block of the matrix, as its kernel reads it, for any operator.
class ForceTables {
 public:
  ForceTables(const Structure& structure, int term, const TeamPlace& place);

  const ForceView& view() const { return view_; }
  /// Of this rank's tasks.
  Work work() const { return work_; }

  struct Matrices {
    gpu::Table<gpu::Two<double>> tiles;
    double bound = 0;  ///< On the sum of the magnitudes of this force in a row of the whole matrix.
  };
  Matrices matrices_of(std::span<const double> elements) const;

 private:
  /// Where each group's links start, by side, and then the spectators'.
  struct LinkLayout {
    std::array<std::vector<Index>, 2> groups;
    Index spectators = 0;
    Index size = 0;
  };

  bool is_outer_major(int which) const { return term_ == mixed_term && which == rows; }
  LinkLayout lay_out_links() const;
  std::vector<Link> links_into(Range fragment) const;
  LinkPlaces places_of_group(int which, int group) const;
  PanelStrip strip_of(const Panel& panel, Range lanes) const;
  StripRun run_of(const Panel& panel) const;
  void list_tasks(const TeamPlace& place);

  const Structure& structure_;
  int term_;
  TermPanels panels_;
  LinkLayout layout_;
  std::vector<int> first_lines_;  ///< Of each matrix,
  std::vector<Index> first_tiles_{0};
  gpu::Table<LineOnGpu> lines_;
  gpu::Table<Link> input_links_;
  gpu::Table<Link> output_links_;
  gpu::Table<PanelStrip> strips_;
  gpu::Table<StripRun> runs_;
  ForceView view_;
  Work work_;
};

}  // namespace roofbeam::ci::cuda
