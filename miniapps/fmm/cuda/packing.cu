#include "miniapps/fmm/cuda/packing.hpp"

#include "common/gpu/loops.hpp"

namespace roofbeam::fmm::cuda {

void Packer::copy(Cargo cargo, const PackingList& list, const TreeView& boxes, const PointView& points,
                  DenseRows expansions, double* packed, bool is_packing) {
  nodes_.assign(list.nodes());
  starts_.assign(list.bounds());
  const Node* const nodes = boxes.nodes;
  const int* const numbers = nodes_.data();
  const Index* const starts = starts_.data();
  const Index count = nodes_.size();
  gpu::for_each(list.size(), [=] ROOFBEAM_ON_GPU(Index i) {
    const Index listed = gpu::run_holding(starts, count, i);
    const Node& node = nodes[numbers[listed]];
    const Index place = i - starts[listed];
    double* value = nullptr;
    if (cargo == Cargo::sources) {
      Point& source = points.of[source_set][node.first[source_set] + place / 4];
      value = place % 4 < 3 ? &source.at[place % 4] : &source.charge;
    } else {
      value = expansions[node.slot] + place;
    }
    (is_packing ? packed[i] : *value) = is_packing ? *value : packed[i];
  });
}

}  // namespace roofbeam::fmm::cuda
