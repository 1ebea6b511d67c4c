#pragma once

#include "common/gpu/table.hpp"
#include "miniapps/fmm/cuda/products.hpp"
#include "miniapps/fmm/cuda/views.hpp"
#include "miniapps/fmm/plan/tree/packing_list.hpp"

namespace roofbeam::fmm::cuda {

class Packer {
 public:
  /// Copies between the listed nodes' sources or expansions and `packed`.
  void copy(Cargo cargo, const PackingList& list, const TreeView& boxes, const PointView& points,
            DenseRows expansions, double* packed, bool is_packing);

 private:
  gpu::Table<int> nodes_;
  gpu::Table<Index> starts_;
};

}  // namespace roofbeam::fmm::cuda
