#pragma once

// A block's transform of a tile. The first stage goes between the GPU's memory and registers. The later ones
// work in place in shared memory, so each needs one barrier, and they leave the frequencies in the order of
// their reversed digits. The way back is the mirror image, with real and imaginary parts exchanged.

#include "miniapps/fft/cuda/lines.hpp"

namespace roofbeam::fft::cuda {
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): offsets in a tile need only 32 bits.

using gpu::Constant;

/// With radices that the compiler knows, all arithmetic on indices folds.
template <int First, int Second, int Third>
struct KnownStages {
  static bool are_those_of(const AxisView& axis) {
    return axis.radices == decltype(axis.radices){First, Second, Third};
  }
  static ROOFBEAM_INLINE int cells(const AxisView& /*axis*/) { return First * Second * Third; }
  static ROOFBEAM_INLINE int first_radix(const AxisView& /*axis*/) { return First; }
  static ROOFBEAM_INLINE int place(const AxisView& /*axis*/, unsigned k) {
    return static_cast<int>(k % First * (Second * Third | 1) + k / First % Second * Third +
                            k / (First * Second));
  }
  template <class Stage>
  static ROOFBEAM_INLINE void first(const AxisView& /*axis*/, const Stage& stage) {
    stage(Constant<First>());
  }
  template <bool IsForward, class Stage>
  static ROOFBEAM_INLINE void later(const AxisView& /*axis*/, const Stage& stage) {
    if constexpr (IsForward) stage(Constant<Second>(), Third);
    stage(Constant<Third>(), 1);
    if constexpr (!IsForward) stage(Constant<Second>(), Third);
  }
};

struct AnyStages {
  static ROOFBEAM_INLINE int cells(const AxisView& axis) { return axis.cells; }
  static ROOFBEAM_INLINE int first_radix(const AxisView& axis) { return axis.radices[0]; }
  static ROOFBEAM_INLINE int place(const AxisView& axis, unsigned k) {
    return gpu::load<Stay::constant>(axis.places + k);
  }
  template <class Stage>
  static ROOFBEAM_INLINE void first(const AxisView& axis, const Stage& stage) {
    with_radix<1>(axis.radices[0], stage);
  }
  template <bool IsForward, class Stage>
  static ROOFBEAM_INLINE void later(const AxisView& axis, const Stage& stage) {
    int span = IsForward ? axis.cells / axis.radices[0] : 1;
    for (int turn = 1; turn < axis.stages; ++turn) {
      const int radix = axis.radices[IsForward ? turn : axis.stages - turn];
      if (IsForward) span /= radix;
      with_radix<2>(radix, [&](auto known) { stage(known, span); });
      if (!IsForward) span *= radix;
    }
  }

 private:
  template <int Least, int Radix = 8, class Stage>
  static ROOFBEAM_INLINE void with_radix(int radix, const Stage& stage) {
    if (radix == Radix) {
      stage(Constant<Radix>());
    } else if constexpr (Radix > Least) {
      with_radix<Least, Radix - 1>(radix, stage);
    }
  }
};

/// A block's threads, the blocks that are to share a multiprocessor, and the pairs of modes that a thread
/// loads at once on the way back. More of those than its registers hold make a pass nearly twice as slow.
template <class Stages, int Threads, int Blocks, int InFlight>
struct TileTuning : Stages {
  static constexpr int threads = Threads;
  static constexpr int blocks = Blocks;
  static constexpr int in_flight = InFlight;
};

template <std::size_t Radix>
ROOFBEAM_INLINE void transform(std::array<Value, Radix>& values) {
  if constexpr (Radix > 1) {
    butterfly_between<Radix>([&](std::size_t r) { return values[r]; },
                             [&](std::size_t k, Value value) { values[k] = value; });
  }
}

/// Value q by the q-th power of the root. Loading the powers would compete with shared memory.
template <std::size_t Radix>
ROOFBEAM_INLINE void twiddle(std::array<Value, Radix>& values, Value root) {
  const auto product = [](Value a, Value b) { return times(a, b.re, b.im); };
  std::array<Value, Radix> powers{};
  ROOFBEAM_UNROLL
  for (std::size_t q = 1; q < Radix; ++q) {
    const std::size_t known = q > 4 ? 4 : q / 2;
    powers[q] = q == 1 ? root : product(powers[known], powers[q - known]);
    values[q] = product(values[q], powers[q]);
  }
}

template <class Tuning>
class BlockTile {
 public:
  static constexpr int lines = complex_lines_of_a_tile;

  ROOFBEAM_INLINE explicit BlockTile(const AxisView& axis)
      : axis_(axis),
        n_(Tuning::cells(axis)),
        piece_(n_ / Tuning::first_radix(axis)),
        pitch_(tile_line_pitch(n_, Tuning::first_radix(axis))),
        modes_(axis, n_) {}

  template <class Lines>
  ROOFBEAM_INLINE void forward(const Lines& set) const {
    take_cells(set);
    later_stages<true>();
    for_each_item<Lines::is_contiguous>(modes_.pairs(), set.count, [&](int line, int k) {
      const auto [low, high] = modes_.split(k, pair_at(line, k));
      const auto to = set.modes(line);
      to.store(k, low);
      to.store(modes_.partner(k), high);
    });
  }

  template <class Lines>
  ROOFBEAM_INLINE void backward(const Lines& set) const {
    const int items = lines * modes_.pairs();
    for (int first = gpu::thread_index(); first < items; first += Tuning::in_flight * Tuning::threads) {
      std::array<ModePair, Tuning::in_flight> loaded{};
      const auto item_of = [&](int turn) {
        return item<Lines::is_contiguous>(first + turn * Tuning::threads, modes_.pairs());
      };
      const auto exists = [&](Item it) { return it.line < set.count && it.index < modes_.pairs(); };
      ROOFBEAM_UNROLL
      for (int turn = 0; turn < Tuning::in_flight; ++turn) {
        const Item it = item_of(turn);
        if (!exists(it)) continue;
        const auto from = set.modes(it.line);
        loaded[turn] = {from.load(it.index), from.load(modes_.partner(it.index))};
      }
      ROOFBEAM_UNROLL
      for (int turn = 0; turn < Tuning::in_flight; ++turn) {
        if (const Item it = item_of(turn); exists(it))
          put_for_way_back(it.line, it.index, modes_.join(it.index, loaded[turn]));
      }
    }
    later_stages<false>();
    give_cells(set);
  }

  /// For lines that are not contiguous, of which each thread keeps to one. `find_across` is for that.
  template <class Lines, class FindAcross>
  ROOFBEAM_INLINE void solve(const Lines& set, const FindAcross& find_across, double* dropped) const {
    take_cells(set);
    later_stages<true>();
    const Value across = find_across();
    for_each_item<false>(modes_.pairs(), set.count, [&](int line, int k) {
      put_for_way_back(line, k, modes_.divide(k, pair_at(line, k), across, dropped));
    });
    later_stages<false>();
    give_cells(set);
  }

 private:
  struct Item {
    int line;
    int index;
  };

  /// Neighbouring threads take what lies side by side in the GPU's memory.
  template <bool IsContiguous>
  static ROOFBEAM_INLINE Item item(unsigned number, unsigned in_a_line) {
    if constexpr (IsContiguous)
      return {static_cast<int>(number / in_a_line), static_cast<int>(number % in_a_line)};
    return {static_cast<int>(number % lines), static_cast<int>(number / lines)};
  }

  template <bool IsContiguous, class Visit>
  static ROOFBEAM_INLINE void for_each_item(int in_a_line, int count, const Visit& visit) {
    for (int number = gpu::opaque(gpu::thread_index()); number < lines * in_a_line;
         number += Tuning::threads) {
      if (const Item it = item<IsContiguous>(number, in_a_line); it.line < count) visit(it.line, it.index);
    }
  }

  ROOFBEAM_INLINE Stored* line_at(int line) const { return gpu::shared_memory<Stored>() + 1 + line * pitch_; }
  ROOFBEAM_INLINE int padded(unsigned position) const {
    return static_cast<int>(piece_ % 2 == 1 ? position : position + position / piece_);
  }
  ROOFBEAM_INLINE Value root(int k) const { return load_value<Stay::constant>(axis_.roots + k); }
  ROOFBEAM_INLINE Stored* frequency(int line, int k) const { return line_at(line) + Tuning::place(axis_, k); }

  ROOFBEAM_INLINE ModePair pair_at(int line, int k) const {
    return {load_value(frequency(line, k)), load_value(frequency(line, modes_.partner(k)))};
  }
  ROOFBEAM_INLINE void put_for_way_back(int line, int k, ModePair both) const {
    store_value(frequency(line, k), exchanged(both.low));
    store_value(frequency(line, modes_.partner(k)), exchanged(both.high));
  }

  template <class Lines>
  ROOFBEAM_INLINE void take_cells(const Lines& set) const {
    Tuning::first(axis_, [&]<int Radix>(Constant<Radix> /*radix*/) {
      for_each_item<Lines::is_contiguous>(piece_, set.count, [&](int line, int index) {
        const auto from = set.cells(line);
        std::array<Value, Radix> values{};
        ROOFBEAM_UNROLL
        for (int q = 0; q < Radix; ++q) values[q] = from.load(modes_.cell_at(index + q * piece_));
        ROOFBEAM_UNROLL
        for (int q = Radix / 2; q < Radix; ++q) values[q] = modes_.signed_at(index + q * piece_, values[q]);
        transform(values);
        twiddle(values, root(index));
        ROOFBEAM_UNROLL
        for (int q = 0; q < Radix; ++q) store_value(line_at(line) + index + q * (piece_ | 1), values[q]);
      });
    });
  }

  template <class Lines>
  ROOFBEAM_INLINE void give_cells(const Lines& set) const {
    // Stores to every other cell of a row are slow, so the even and the odd ones meet in the tile first.
    const bool meet_first = Lines::is_contiguous && modes_.has_walls();
    Tuning::first(axis_, [&]<int Radix>(Constant<Radix> /*radix*/) {
      for_each_item<Lines::is_contiguous>(piece_, set.count, [&](int line, int index) {
        Stored* const first = line_at(line) + index;
        std::array<Value, Radix> values{};
        ROOFBEAM_UNROLL
        for (int q = 0; q < Radix; ++q) values[q] = load_value(first + q * (piece_ | 1));
        twiddle(values, root(index));
        transform(values);
        ROOFBEAM_UNROLL
        for (int q = Radix / 2; q < Radix; ++q) values[q] = modes_.signed_at(index + q * piece_, values[q]);
        if (meet_first) {
          ROOFBEAM_UNROLL
          for (int q = 0; q < Radix; ++q) store_value(first + q * (piece_ | 1), exchanged(values[q]));
          return;
        }
        const auto to = set.cells(line);
        ROOFBEAM_UNROLL
        for (int q = 0; q < Radix; ++q) to.store(modes_.cell_at(index + q * piece_), exchanged(values[q]));
      });
    });
    if (!meet_first) return;
    gpu::sync_block();
    for_each_item<true>(n_, set.count, [&](int line, int cell) {
      set.cells(line).store(cell, load_value(line_at(line) + padded(modes_.position_between_walls(cell))));
    });
  }

  template <bool IsForward>
  ROOFBEAM_INLINE void later_stages() const {
    gpu::sync_block();
    Tuning::template later<IsForward>(axis_, [&]<int Radix>(Constant<Radix> /*radix*/, int span) {
      const int root_step = n_ / (Radix * span);
      for_each_item<false>(n_ / Radix, lines, [&](int line, int index) {
        const auto in_span = static_cast<int>(static_cast<unsigned>(index) % span);
        Stored* const first = line_at(line) + padded((index - in_span) * Radix + in_span);
        std::array<Value, Radix> values{};
        ROOFBEAM_UNROLL
        for (int q = 0; q < Radix; ++q) values[q] = load_value(first + q * span);
        if (IsForward) transform(values);
        if (span > 1) twiddle(values, root(in_span * root_step));
        if (!IsForward) transform(values);
        ROOFBEAM_UNROLL
        for (int q = 0; q < Radix; ++q) store_value(first + q * span, values[q]);
      });
      gpu::sync_block();
    });
  }

  const AxisView& axis_;
  int n_;
  int piece_;
  int pitch_;
  LineModes modes_;
};

inline Index shared_bytes_for(const AxisView& axis) { return tile_shared_bytes(axis.cells, axis.radices[0]); }

// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
}  // namespace roofbeam::fft::cuda
