#include "miniapps/mg/cuda/operations.hpp"

#include <functional>
#include <map>

#include "common/gpu/stream.hpp"
#include "miniapps/mg/cuda/launcher.hpp"

namespace roofbeam::mg::cuda {
namespace {

template <class Real>
using Corner = BoxCopies<Real>::Corner;

template <class Real>
Corner<Real> corner_of(const GridField& field, const Box& box) {
  Field<Real> view = view_of<Real>(field);
  view.origin += box[0].begin * view.plane_pitch + box[1].begin * view.row_pitch;
  return {view, to_int(box[2].begin)};
}

template <class Real>
Corner<Real> corner_of(std::byte* packed, const Box& box) {
  const int length = to_int(box[2].size());
  return {{reinterpret_cast<Real*>(packed), 0, box[1].size() * length, length, (length + 1) / 2}, 0};
}

/// `from(i)` and `to(i)` are each a field, or the place where piece i is packed.
template <class From, class To>
void copy_pieces(const Region& region, std::span<const CellPiece> pieces, Index value_bytes, const From& from,
                 const To& to) {
  with_value_type(value_bytes, [&]<class Real>(Real /*zero*/) {
    BoxCopies<Real> batch{};
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const Shape shape = shape_of(pieces[i].held);
      batch.copies[batch.count++] = {corner_of<Real>(from(i), pieces[i].held),
                                     corner_of<Real>(to(i), pieces[i].wanted),
                                     {to_int(shape[0]), to_int(shape[1]), to_int(shape[2])},
                                     0};
      if (batch.count == batch.most || i + 1 == pieces.size()) queue_copies(std::exchange(batch, {}));
    }
  });
  region.count({.bytes = 2 * value_bytes * cells_in(pieces)});
}

auto always(const GridField& field) {
  return [&field](std::size_t /*piece*/) { return std::cref(field); };
}
auto each_of(std::span<std::byte* const> places) {
  return [places](std::size_t piece) { return places[piece]; };
}

class GpuOperations : public Operations {
 public:
  GpuOperations(const Plan& plan, Index rank) : launcher_(plan.target().gpu) {
    levels_.reserve(plan.levels().size());
    for (std::size_t index = 0; index < plan.levels().size(); ++index)
      levels_.emplace_back(plan, index, plan.position_of(rank));
  }

  const MemorySpace& memory() const override { return gpu_runtime().memory(); }
  const Conductances& conductances(std::size_t /*level*/) const override { return none_; }

  Findings run(const Region& region, std::size_t level, std::span<const Step> steps) override {
    return launcher_.run(region, levels_[level], steps);
  }

  void solve_directly(const Region& region, const Array& inverse, const GridField& f,
                      const GridField& u) override {
    with_value_type(u.value_bytes, [&]<class Real>(Real /*zero*/) {
      queue_direct_solve(inverse.data(), view_of<Real>(f), view_of<Real>(u), cells_of(u.layout.owned));
    });
    region.count(inverse.size() * Work{2, double_bytes});
  }

  void repeat(int kind, CallableRef<> work) override { graphs_[kind].run(work); }

  void pack(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
            std::span<std::byte* const> to) override {
    copy_pieces(region, pieces, from.value_bytes, always(from), each_of(to));
  }
  void unpack(const Region& region, std::span<const CellPiece> pieces, std::span<std::byte* const> from,
              const GridField& to) override {
    copy_pieces(region, pieces, to.value_bytes, each_of(from), always(to));
  }
  void copy(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
            const GridField& to) override {
    copy_pieces(region, pieces, to.value_bytes, always(from), always(to));
  }

 private:
  std::vector<LevelView> levels_;
  Launcher launcher_;
  Conductances none_;
  std::map<int, gpu::LaunchGraph> graphs_;
};

}  // namespace

Backend backend() {
  return [](const Plan& plan, Index rank, int /*threads*/) {
    return std::make_unique<GpuOperations>(plan, rank);
  };
}

}  // namespace roofbeam::mg::cuda
