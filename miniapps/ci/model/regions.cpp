#include "miniapps/ci/model/regions.hpp"

#include <algorithm>
#include <functional>

namespace roofbeam::models {
namespace {

using BlockWork = std::function<Work(const MatrixBlock&)>;

/// A team is taken to share its block evenly.
RegionModel over_blocks(const ShellModelSetup& setup, const std::string& name, const BlockWork& work_of) {
  RegionModel model{.path = std::string(job_region) + '/' + name};
  for (const MatrixBlock& block : setup.blocks) {
    const Work work = work_of(block);
    model.total += work;
    model.busiest.flops = std::max(model.busiest.flops, work.flops / block.team.size());
    model.busiest.bytes = std::max(model.busiest.bytes, work.bytes / block.team.size());
    model.working_set_bytes =
        std::max(model.working_set_bytes,
                 double_bytes * (setup.fragments[block.input].size() + setup.fragments[block.output].size()));
  }
  return model;
}

/// The kernel between the species works on whole vectors, and gathers and scatters each lane by itself.
void add_lanes(const ShellModelSetup& setup, RegionModel& model) {
  double issued = 0;
  for (const MatrixBlock& block : setup.blocks) {
    issued += 2 * real(block.issued_operations);
    model.steps = std::max(model.steps, block.moved_lanes / block.team.size());
  }
  if (model.total.flops > 0) model.lane_use = real(model.total.flops) / issued;
}

/// What a rank's slice of the vector has to do with the ranks that hold copies of it.
struct SliceTraffic {
  Index peers = 0;
  Index values = 0;  ///< Over all its peers.
  Index kept = 0;    ///< In its own copy.
};

std::vector<SliceTraffic> traffic_of_slices(const ShellModelSetup& setup, Index MatrixBlock::* fragment_of) {
  std::vector<Index> holders(setup.fragments.size());
  for (const MatrixBlock& block : setup.blocks) holders[block.*fragment_of] += block.team.size();
  std::vector<SliceTraffic> traffic(setup.ranks);
  for (const MatrixBlock& block : setup.blocks) {
    for (Index rank = block.team.begin; rank < block.team.end; ++rank) {
      const Range slice = share(setup.fragments.back().end, setup.ranks, rank);
      SliceTraffic& its = traffic[rank];
      its.kept = common_part(slice, setup.fragments[block.*fragment_of]).size();
      its.peers = its.kept > 0 ? -1 : 0;
      its.values = -its.kept;
      auto fragment = std::ranges::upper_bound(setup.fragments, slice.begin, {}, &Range::end);
      for (; !slice.empty() && fragment != setup.fragments.end() && fragment->begin < slice.end; ++fragment) {
        its.peers += holders[fragment - setup.fragments.begin()];
        its.values += holders[fragment - setup.fragments.begin()] * common_part(slice, *fragment).size();
      }
    }
  }
  return traffic;
}

RegionModel over_slices(const ShellModelSetup& setup, const std::string& name,
                        const std::vector<SliceTraffic>& traffic,
                        const std::function<Work(const SliceTraffic&, Index)>& work_of) {
  RegionModel model{.path = std::string(job_region) + '/' + name};
  for (Index rank = 0; rank < setup.ranks; ++rank) {
    const Work work = work_of(traffic[rank], share(setup.fragments.back().end, setup.ranks, rank).size());
    model.total += work;
    if (work.bytes + work.message_bytes > model.busiest.bytes + model.busiest.message_bytes)
      model.busiest = work;
  }
  model.working_set_bytes = model.busiest.bytes + model.busiest.message_bytes;
  if (const Index members = std::min(setup.ranks, model.busiest.messages + 1); members > 1) {
    model.patterns = {{Traffic::all_to_all, 1, real(model.busiest.message_bytes),
                       groups_of(members, setup.ranks / members, setup.ranks)}};
  }
  return model;
}

}  // namespace

std::vector<RegionModel> ShellModelSetup::regions() const {
  std::vector<RegionModel> models;
  if (ranks > 1) {
    models.push_back(over_slices(
        *this, "gather", traffic_of_slices(*this, &MatrixBlock::input), [](const SliceTraffic& slice, Index) {
          return Work{0, 2 * double_bytes * slice.kept, slice.peers, double_bytes * slice.values};
        }));
  }
  const auto copies_bytes = [&](const MatrixBlock& block, Index fragment) {
    return double_bytes * block.team.size() * fragments[fragment].size();
  };
  for (std::size_t kind = 0; algorithm == "blocked" && kind < bundle_names.size(); ++kind) {
    models.push_back(over_blocks(*this, bundle_names[kind], [&](const MatrixBlock& block) {
      // The first pass sets the whole output, on every rank of the team.
      return Work{
          .flops = 2 * (kind == 3 ? block.dense_operations : block.operations[kind]),
          .bytes = double_bytes * block.reads[kind] +
                   (kind == 0 ? copies_bytes(block, block.output) : 2 * double_bytes * block.updates[kind])};
    }));
    if (kind == 3) add_lanes(*this, models.back());
  }
  if (algorithm != "blocked") {
    models.push_back(over_blocks(*this, algorithm, [&](const MatrixBlock& block) {
      // The least that it can move: the fragments and the rows' jumps, once.
      Work work{.bytes = copies_bytes(block, block.input) + 2 * copies_bytes(block, block.output) +
                         jump_bytes * block.row_jumps};
      for (const Index operations : block.operations) work.flops += 2 * operations;
      return work;
    }));
  }
  if (ranks > 1) {
    const std::vector<SliceTraffic> traffic = traffic_of_slices(*this, &MatrixBlock::output);
    models.push_back(over_slices(*this, "reduce/wait", traffic, [](const SliceTraffic& slice, Index) {
      return Work{0, 0, slice.peers, double_bytes * slice.values};
    }));
    models.push_back(over_slices(*this, "reduce/sum", traffic, [](const SliceTraffic& slice, Index size) {
      return Work{slice.values + slice.kept, double_bytes * (slice.values + slice.kept + size)};
    }));
  }
  return models;
}

Index ShellModelSetup::exchange_bytes() const {
  if (ranks == 1) return 0;
  const std::vector<SliceTraffic> traffic = traffic_of_slices(*this, &MatrixBlock::output);
  Index most = 0;
  for (const MatrixBlock& block : blocks) {
    for (Index rank = block.team.begin; rank < block.team.end; ++rank)
      most = std::max(most, fragments[block.output].size() +
                                std::max(fragments[block.input].size(), traffic[rank].values));
  }
  return double_bytes * most;
}

}  // namespace roofbeam::models
