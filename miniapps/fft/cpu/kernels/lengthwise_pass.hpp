#pragma once

// The z and y transforms of whole planes. The z lines are transformed lengthwise, a group at a time, and y's
// first butterflies leave them in the thread's own plane. Its strips are tiles along y, whose last
// butterflies write the modes.

#include "miniapps/fft/cpu/kernels/line_groups.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

/// One thread's planes.
class LengthwisePass {
 public:
  LengthwisePass(const AxisTransform& y, const AxisTransform& z, const FieldView& field,
                 const PencilView& modes, Range planes, TileSpace scratch, double* own_plane)
      : y_(y),
        z_(z),
        field_(field),
        modes_(modes),
        planes_(planes),
        own_plane_(own_plane),
        y_tile_(y, scratch),
        z_tile_(z, scratch),
        radix_(y.stages.front().radix),
        groups_(y.stages.front().span),
        strips_(z.cells / width),
        parts_cut_butterflies_(std::ranges::any_of(modes.parts, [&](const PencilPart& part) {
          return part.y.size() % y.stages.back().radix != 0;
        })) {}

  template <Direction Way>
  void run() {
    for (Index x = planes_.begin; x < planes_.end; ++x) {
      if constexpr (Way == Direction::forward) along_z<Way>(x);
      along_y<Way>(x);
      if constexpr (Way == Direction::backward) along_z<Way>(x);
    }
    finish_streaming();
  }

 private:
  double* line(Index x, Index group, Index r) const {
    return field_.data + (x * y_.cells + y_.cell_in_row(group + r * groups_)) * z_.cells;
  }
  double* own_strip(Index strip) const { return own_plane_ + strip * strip_pitch(y_); }
  static double* modes_at(const PencilPart& part, Index x, Index strip) {
    return part.plane(x) + strip * part.y.size() * width;
  }

  /// Forward, each group and each strip prefetches for the next step: the groups count first, then the
  /// strips.
  void peek_forward(Index x, Index step, Lookahead& ahead) const {
    if (step == groups_ + strips_) {
      if (x + 1 < planes_.end) peek_forward(x + 1, 0, ahead);
    } else if (step < groups_) {
      for (Index r = 0; r < radix_; ++r) {
        const double* const first = line(x, step, r / 2 + r % 2 * radix_ / 2);  // Pair by pair.
        ahead.add(first, z_.cells + (starts_cache_line(first) ? 0 : 1));
      }
    } else if (modes_.residence != Residence::memory) {
      for (const PencilPart& part : modes_.parts)
        ahead.add(modes_at(part, x, step - groups_), part.y.size() * width);
    } else if (step > groups_) {
      ahead.add(own_strip(step - groups_), y_.cells * width);
    }
  }

  /// Backward, the z lines take longer than the strips, and so they prefetch the next plane's modes.
  void peek_backward(Index x, Index group, Lookahead& ahead) const {
    for (Index r = 0; is_streamed_ && r < radix_; ++r) {
      const double* const first = line(x, group, r);
      if (starts_cache_line(first)) break;
      prefetch(first);  // Its ends are not streamed.
      prefetch(first + z_.cells);
    }
    if (x + 1 == planes_.end) return;
    const Range values = share(y_.cells * z_.cells, groups_, group);
    const auto ends_before = [&](const PencilPart& part) { return part.y.end * z_.cells <= values.begin; };
    for (auto part = std::ranges::partition_point(modes_.parts, ends_before);
         part != modes_.parts.end() && part->y.begin * z_.cells < values.end; ++part) {
      const Range some = common_part(values, {part->y.begin * z_.cells, part->y.end * z_.cells});
      ahead.add(part->plane(x + 1) + some.begin - part->y.begin * z_.cells, some.size());
    }
  }

  template <Direction Way>
  void along_z(Index x) {
    is_streamed_ = Way == Direction::backward && field_.for_plane(x).residence == Residence::memory;
    for (Index group = 0; group < groups_; ++group) {
      z_tile_.clear_lookahead();
      if constexpr (Way == Direction::forward) peek_forward(x, group + 1, z_tile_.ahead);
      if constexpr (Way == Direction::backward) peek_backward(x, group, z_tile_.ahead);
      z_tile_.ahead.spread_over(std::ssize(z_.stages) + 1);
      if constexpr (Way == Direction::backward) join<Way>(group);
      for (Index r = 0; r < radix_ / 2; ++r) {
        transform_pair<Way>({line(x, group, r), line(x, group, r + radix_ / 2)},
                            z_tile_.rows + r * spectrum_pitch(z_));
      }
      if constexpr (Way == Direction::forward) join<Way>(group);
    }
  }

  template <Direction Way>
  void join(Index group) {
    with_radix_among<4, 8, 6, 2>(radix_, [&]<std::size_t Radix>() {
      if (z_.folds_cells()) {
        join_group<Way, Radix, true>(y_, z_, group, own_plane_, z_tile_);
      } else {
        join_group<Way, Radix, false>(y_, z_, group, own_plane_, z_tile_);
      }
    });
  }

  /// Lines that are folded or streamed go through buffers, which follow the spectra.
  template <Direction Way>
  void transform_pair(const std::array<double*, 2>& lines, double* spectrum) {
    const bool streams = Way == Direction::backward && is_streamed_;
    if (!streams && !z_.folds_cells()) {
      transform_lengthwise<Way>(z_, lines[0], lines[1], spectrum, z_tile_);
      return;
    }
    double* const room = z_tile_.rows + radix_ / 2 * spectrum_pitch(z_);
    const std::array buffers{room, room + z_.cells};
    for (int i = 0; Way == Direction::forward && i < 2; ++i) fold_line<Way>(z_, lines[i], buffers[i]);
    transform_lengthwise<Way>(z_, buffers[0], buffers[1], spectrum, z_tile_);
    for (int i = 0; Way == Direction::backward && i < 2; ++i) {
      double* cells = buffers[i];
      if (z_.folds_cells()) {
        cells = streams ? room + 2 * z_.cells : lines[i];
        fold_line<Way>(z_, cells, buffers[i]);
      }
      if (streams) stream_piece(cells, z_.cells, lines[i], true, true);
    }
  }

  template <Direction Way>
  void along_y(Index x) {
    const Index first_twin = (z_.cells - y_.twinned_modes) / width;
    for (Index strip = 0; strip < strips_; ++strip) {
      y_tile_.rows = own_strip(strip);
      y_tile_.clear_lookahead();
      if constexpr (Way == Direction::forward) peek_forward(x, groups_ + strip + 1, y_tile_.ahead);
      y_tile_.ahead.spread_over(std::ssize(y_.stages) - 1);
      if (strip >= first_twin && !parts_cut_butterflies_) {
        transform_twins<Way>(x, strip);
      } else {
        transform_and_move<Way>(x, strip, strip >= first_twin);
      }
    }
  }

  /// A few runs of the first stage at a time, so that memory is kept evenly busy.
  template <Direction Way>
  void transform_twins(Index x, Index strip) {
    constexpr Index short_run = 32;
    const Index block = groups_ <= short_run ? 2 * groups_ : groups_;
    const auto middle = std::span(y_.stages).subspan(1, y_.stages.size() - 2);
    Range rows{0, block};
    for (const PencilPart& part : modes_.parts) {
      for (Index row = part.y.begin; row < part.y.end;) {
        double* const first = y_tile_.rows + rows.begin * width;
        const Index end = std::min(rows.end, part.y.end);
        if (Way == Direction::forward && row == rows.begin) run_stages<Way>(middle, first, block, y_tile_);
        run_last_stage<Way>(y_tile_.rows + row * width,
                            modes_at(part, x, strip) + (row - part.y.begin) * width, end - row);
        row = end;
        if (row < rows.end) continue;
        if (Way == Direction::backward) run_stages<Way>(middle, first, block, y_tile_);
        rows = {row, row + block};
      }
    }
  }

  template <Direction Way>
  void run_last_stage(double* rows, double* modes, Index count) {
    with_radix(y_.stages.back().radix, [&]<std::size_t Radix>() {
      if constexpr (Way == Direction::backward) {
        run_last_butterflies<Way, Radix>(modes, rows, count, y_tile_);
      } else if (modes_.residence == Residence::memory) {
        run_last_butterflies<Way, Radix, true>(rows, modes, count, y_tile_);
      } else {
        run_last_butterflies<Way, Radix>(rows, modes, count, y_tile_);
      }
    });
  }

  template <Direction Way>
  void transform_and_move(Index x, Index strip, bool twins) {
    const auto later_stages = std::span(y_.stages).subspan(1);
    if constexpr (Way == Direction::forward) {
      run_stages<Way>(later_stages, y_tile_.rows, y_.cells, y_tile_);
      if (!twins) step_modes<PairStep::separate>(y_, y_tile_, TileRow{});
    }
    // Separating doubles the lines, and beside twins they must not be.
    const double factor = !twins && y_.twinned_modes > 0 ? 0.5 : 1;
    for (const PencilPart& part : modes_.parts) {
      double* mode = modes_at(part, x, strip);
      double* const end = y_tile_.rows + part.y.end * width;
      const bool streams = modes_.residence == Residence::memory;
      for (double* row = y_tile_.rows + part.y.begin * width; row != end; row += width, mode += width) {
        if constexpr (Way == Direction::backward) {
          store_row(row, load_row(mode) * factor);
        } else if (streams) {
          stream_row(mode, load_row(row));
        } else {
          store_row(mode, load_row(row));
        }
      }
    }
    if constexpr (Way == Direction::backward) {
      if (!twins) step_modes<PairStep::combine>(y_, y_tile_, TileRow{});
      run_stages<Way>(later_stages, y_tile_.rows, y_.cells, y_tile_);
    }
  }

  const AxisTransform& y_;
  const AxisTransform& z_;
  FieldView field_;
  PencilView modes_;
  Range planes_;
  double* own_plane_;
  Tile y_tile_;
  Tile z_tile_;
  int radix_;  ///< Of y's first stage: the lines of a group.
  Index groups_;
  Index strips_;
  bool parts_cut_butterflies_;
  bool is_streamed_ = false;  ///< The plane of u at hand.
};

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
