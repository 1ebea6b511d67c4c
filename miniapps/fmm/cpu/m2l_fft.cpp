// M2L by equivalent charges on the surface of a grid of k³ points, as in the kernel-independent FMM. Between
// two such grids the potential is a convolution, and so a product of spectra on a grid of twice the side.

#include <fftw3.h>

#include <algorithm>
#include <cmath>

#include "common/parallel/loops.hpp"
#include "common/system/fftw_lock.hpp"
#include "miniapps/fmm/cpu/translator.hpp"

namespace roofbeam::fmm::cpu {
namespace {

/// A point on a plane of symmetry is its own image, so its weight is shared among its copies.
std::vector<WeightedPoint> grid_octant(int order) {
  std::vector<WeightedPoint> points;
  const int half = (order + 1) / 2;
  for (int index = 0; index < half * half * half; ++index) {
    const std::array from_face{index % half, index / half % half, index / half / half};
    if (std::ranges::min(from_face) != 0) continue;
    WeightedPoint& point = points.emplace_back(WeightedPoint{{}, 1});
    for (int axis = 0; axis < 3; ++axis) {
      point.at[axis] = 0.5 - static_cast<double>(from_face[axis]) / (order - 1);
      if (2 * from_face[axis] == order - 1) point.weight /= 2;
    }
  }
  return points;
}

struct DestroyPlan {
  void operator()(fftw_plan plan) const {
    const auto lock = fftw_planner_lock();
    fftw_destroy_plan(plan);
  }
};
using FftwPlan = std::unique_ptr<std::remove_pointer_t<fftw_plan>, DestroyPlan>;

class FftTranslator : public Translator {
 public:
  explicit FftTranslator(const TranslatorSetup& setup)
      : kernels_(setup.kernels),
        method_(setup.method),
        side_(2 * method_.order),
        stride_(2 * round_up(method_.half_spectrum(), spectrum_block)) {
    place_surface(setup);
    Scratch scratch;
    hold_grids(scratch);
    plan_transforms(scratch);
    operators_.hold(offset_count * stride_);
    share_among_threads(offset_count, 8, [&](Range indices, int /*thread*/) {
      Scratch own;
      hold_grids(own);
      for (int index = to_int(indices.begin); index < indices.end; ++index) {
        if (!is_well_separated(offset_at(index))) continue;
        fill_green(offset_at(index), own.grid.data());
        transform(own, &operators_[index * stride_]);
      }
    });
  }

  void reserve(Index slots, int threads) override {
    spectra_.hold(slots * stride_);
    scratch_.resize(threads);
  }

  Work convert(const double* multipoles, Range slots, int thread) override {
    Scratch& scratch = scratch_[thread];
    hold(scratch);
    to_charges_.apply(multipoles, slots.size(), scratch.surfaces.data());
    std::fill_n(scratch.grid.data(), method_.padded_grid(), 0);
    for (Index box = 0; box < slots.size(); ++box) {
      const double* charges = &scratch.surfaces[box * row_stride(std::ssize(cells_))];
      for (std::size_t point = 0; point < cells_.size(); ++point)
        scratch.grid[cells_[point]] = charges[point];
      transform(scratch, &spectra_[(slots.begin + box) * stride_]);
    }
    return slots.size() * work_to_convert();
  }

  Work translate(const PairBatch& batch, double* locals, int thread) override {
    Scratch& scratch = scratch_[thread];
    hold(scratch);
    std::fill_n(scratch.sums.data(), batch.targets * stride_, 0);
    Work work = batch.targets * work_to_convert();
    for (int index = 0; index < offset_count; ++index) {
      scratch.rows[index].assign(batch.with_offset(index), spectra_.data(), scratch.sums.data(), stride_);
      work.flops += scratch.rows[index].count * 8 * method_.half_spectrum();
    }
    // One block of every spectrum in the chunk fits in the cache.
    for (Index block = 0; block < stride_; block += 2 * spectrum_block) {
      for (int index = 0; index < offset_count; ++index) {
        const PairRows<double>& rows = scratch.rows[index];
        if (rows.count == 0) continue;
        kernels_.multiply_spectra(rows.from.data(), rows.count, &operators_[index * stride_], rows.to.data(),
                                  block);
      }
    }
    for (Index box = 0; box < batch.targets; ++box) {
      transform_back(&scratch.sums[box * stride_], scratch);
      double* potentials = &scratch.surfaces[box * row_stride(std::ssize(cells_))];
      for (std::size_t point = 0; point < cells_.size(); ++point)
        potentials[point] = scratch.grid[cells_[point]];
    }
    to_local_.apply(scratch.surfaces.data(), batch.targets, locals);
    return work;
  }

 private:
  struct Scratch {
    Buffer<double> grid, spectrum, surfaces, sums;
    std::vector<PairRows<double>> rows;
  };

  void hold_grids(Scratch& scratch) const {
    scratch.grid.hold(method_.padded_grid());
    scratch.spectrum.hold(2 * method_.half_spectrum());
  }

  void hold(Scratch& scratch) const {
    hold_grids(scratch);
    scratch.surfaces.hold(most_chunk_boxes * row_stride(std::ssize(cells_)));
    scratch.sums.hold(most_chunk_boxes * stride_);
    scratch.rows.resize(offset_count);
  }

  void plan_transforms(const Scratch& scratch) {
    const auto lock = fftw_planner_lock();
    auto* spectrum = reinterpret_cast<fftw_complex*>(scratch.spectrum.data());
    forward_.reset(fftw_plan_dft_r2c_3d(side_, side_, side_, scratch.grid.data(), spectrum, FFTW_ESTIMATE));
    backward_.reset(fftw_plan_dft_c2r_3d(side_, side_, side_, spectrum, scratch.grid.data(), FFTW_ESTIMATE));
  }

  void place_surface(const TranslatorSetup& setup) {
    const SurfaceFit fit(kernels_.double_products, setup.harmonics, grid_octant(method_.order));
    std::vector<Index> cell_of_point;
    for (const Position& at : fit.points()) {
      const auto along = [&](int axis) { return std::llround((at[axis] + 0.5) * (method_.order - 1)); };
      cell_of_point.push_back((along(0) * side_ + along(1)) * side_ + along(2));
    }
    cells_ = cell_of_point;
    std::ranges::sort(cells_);
    cells_.erase(std::ranges::unique(cells_).begin(), cells_.end());
    const Matrix at_points = fit.equivalent_charges();
    Matrix at_cells(at_points.rows(), std::ssize(cells_));
    for (Index point = 0; point < at_points.columns(); ++point) {
      const Index cell = std::ranges::lower_bound(cells_, cell_of_point[point]) - cells_.begin();
      for (Index term = 0; term < at_points.rows(); ++term) at_cells[term][cell] += at_points[term][point];
    }
    to_charges_ = {kernels_.double_products, at_cells};
    to_local_ = {kernels_.double_products, at_cells.transposed()};
  }

  /// By the target's cell minus the source's, and with the factor that the two transforms leave.
  void fill_green(const BoxOffset& offset, double* grid) const {
    for (Index cell = 0; cell < method_.padded_grid(); ++cell) {
      const std::array at{cell / side_ / side_, cell / side_ % side_, cell % side_};
      const auto apart = [&](int axis) {
        return offset[axis] - static_cast<double>(at[axis] < method_.order ? at[axis] : at[axis] - side_) /
                                  (method_.order - 1);
      };
      const bool occurs = std::ranges::find(at, method_.order) == at.end();
      grid[cell] =
          occurs ? 1 / std::hypot(apart(0), apart(1), apart(2)) / static_cast<double>(method_.padded_grid())
                 : 0;
    }
  }

  static Index real_part(Index mode) { return mode / spectrum_block * spectrum_block + mode; }

  void transform(Scratch& scratch, double* blocks) const {
    fftw_execute_dft_r2c(forward_.get(), scratch.grid.data(),
                         reinterpret_cast<fftw_complex*>(scratch.spectrum.data()));
    std::fill_n(blocks + stride_ - 2 * spectrum_block, 2 * spectrum_block, 0);
    for (Index mode = 0; mode < method_.half_spectrum(); ++mode) {
      blocks[real_part(mode)] = scratch.spectrum[2 * mode];
      blocks[real_part(mode) + spectrum_block] = scratch.spectrum[2 * mode + 1];
    }
  }

  void transform_back(const double* blocks, Scratch& scratch) const {
    for (Index mode = 0; mode < method_.half_spectrum(); ++mode) {
      scratch.spectrum[2 * mode] = blocks[real_part(mode)];
      scratch.spectrum[2 * mode + 1] = blocks[real_part(mode) + spectrum_block];
    }
    fftw_execute_dft_c2r(backward_.get(), reinterpret_cast<fftw_complex*>(scratch.spectrum.data()),
                         scratch.grid.data());
  }

  /// Either way between harmonics and a spectrum. FFTW's flops are the customary 2.5 M log2 M.
  Work work_to_convert() const {
    const auto cells = static_cast<double>(method_.padded_grid());
    return {.flops = to_charges_.flops_for_a_row() + std::llround(2.5 * cells * std::log2(cells)),
            .bytes = (to_charges_.depth() + 2 * method_.half_spectrum()) * double_bytes};
  }

  Kernels kernels_;
  ExpansionMethod method_;
  int side_;
  Index stride_;
  std::vector<Index> cells_;  ///< Of the surface points, in the padded grid.
  Packed<double> to_charges_;
  Packed<double> to_local_;
  FftwPlan forward_;
  FftwPlan backward_;
  Buffer<double> operators_;
  Buffer<double> spectra_;
  std::vector<Scratch> scratch_;
};

}  // namespace

std::unique_ptr<Translator> make_fft_translator(const TranslatorSetup& setup) {
  return std::make_unique<FftTranslator>(setup);
}

}  // namespace roofbeam::fmm::cpu
