#include "common/io/box_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "common/base/errors.hpp"
#include "common/parallel/loops.hpp"
#include "common/system/array.hpp"

namespace roofbeam {
namespace {

/// With the slowest axis first.
template <class Axes>
Axes as_stored(bool fortran_order, Axes axes) {
  if (fortran_order) std::swap(axes[0], axes[2]);
  return axes;
}

Box stored_array(const NpyHeader& header) {
  return as_stored(header.fortran_order, box_of_shape(with_three_axes(header.shape)));
}

/// Any number of threads may read it at once.
class ReadOnlyFile {
 public:
  explicit ReadOnlyFile(const std::filesystem::path& path)
      : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail(std::generic_category().message(errno));
  }
  ReadOnlyFile(const ReadOnlyFile&) = delete;
  ReadOnlyFile& operator=(const ReadOnlyFile&) = delete;
  ~ReadOnlyFile() { close(descriptor_); }

  void read(Range bytes, char* to) const {
    for (Index done = 0; done < bytes.size();) {
      const ssize_t got = pread(descriptor_, to + done, bytes.size() - done, bytes.begin + done);
      if (got == 0) fail("it became shorter while it was read");
      if (got < 0 && errno != EINTR) fail(std::generic_category().message(errno));
      done += std::max<Index>(0, got);
    }
  }

 private:
  [[noreturn]] void fail(std::string_view reason) const {
    throw InputError(fmt::format("cannot read '{}': {}", path_.string(), reason));
  }

  const std::filesystem::path& path_;
  int descriptor_;
};

/// Reads runs of bytes, given in rising order, to one place after the other. Runs that lie close together are
/// read in one call, with their gaps.
class RunSieve {
 public:
  explicit RunSieve(const ReadOnlyFile& file) : file_(file) {}

  void start(char* to) { to_ = to; }
  void add(Range run) {
    if (!runs_.empty() && (run.begin - runs_.back().end > widest_gap ||
                           run.end - runs_.front().begin > most_bytes || runs_.size() == most_runs))
      finish();
    runs_.push_back(run);
  }
  void finish() {
    const Range all{runs_.front().begin, runs_.back().end};
    if (runs_.size() == 1) {
      file_.read(all, to_);
      to_ += all.size();
    } else {
      file_.read(all, with_gaps_.hold(most_bytes));
      for (const Range run : runs_) to_ = std::copy_n(&with_gaps_[run.begin - all.begin], run.size(), to_);
    }
    runs_.clear();
  }

 private:
  static constexpr Index widest_gap = 4096;  // Copying it costs about as much as a call.
  static constexpr Index most_bytes = Index{1} << 18;
  static constexpr std::size_t most_runs = 4096;

  const ReadOnlyFile& file_;
  std::vector<Range> runs_;
  Buffer<char> with_gaps_;
  char* to_ = nullptr;
};

/// From a piece's values in Fortran order, to their places among the box's in C order.
void transpose_piece(const double* from, const Box& piece, const Box& box, double* to) {
  const auto [nx, ny, nz] = shape_of(piece);
  const Index plane = box[1].size() * box[2].size();
  // In tiles that take whole cache lines on both sides, since rows and planes often collide in the caches.
  constexpr Index side = cache_line_doubles;
  std::array<std::array<double, side>, side> tile{};
  for (Index x = 0; x < nx; x += side) {
    const Index width = std::min(side, nx - x);
    for (Index y = 0; y < ny; ++y) {
      double* row = to + position_in(box, {piece[0].begin + x, piece[1].begin + y, piece[2].begin});
      for (Index z = 0; z < nz; z += side) {
        const Index depth = std::min(side, nz - z);
        for (Index k = 0; k < depth; ++k) {
          for (Index i = 0; i < width; ++i) tile[i][k] = from[((z + k) * ny + y) * nx + x + i];
        }
        for (Index i = 0; i < width; ++i) {
          for (Index k = 0; k < depth; ++k) row[i * plane + z + k] = tile[i][k];
        }
      }
    }
  }
}

/// One thread's.
class PieceReader {
 public:
  PieceReader(const ReadOnlyFile& file, const NpyHeader& header) : header_(header), sieve_(file) {}

  /// In the file's order.
  void read(const Box& piece, std::span<double> values) {
    const Index size = header_.element_bytes;
    const bool is_plain = header_.kind == NpyKind::real && size == double_bytes && !header_.swap_bytes;
    sieve_.start(is_plain ? reinterpret_cast<char*>(values.data()) : encoded_.hold(volume(piece) * size));
    const Box stored = as_stored(header_.fortran_order, piece);
    for_each_common_run(stored, {0, volume(piece)}, stored_array(header_), stored,
                        [&](Index in_file, Index /*in_piece*/, Index length) {
                          const Index first = header_.data_offset + in_file * size;
                          sieve_.add({first, first + length * size});
                        });
    sieve_.finish();
    if (!is_plain) decode_npy_values(header_, encoded_.data(), values.first(volume(piece)));
  }

 private:
  const NpyHeader& header_;
  RunSieve sieve_;
  Buffer<char> encoded_;
};

}  // namespace

Shape with_three_axes(const std::vector<Index>& shape) {
  if (shape.size() > 3)
    throw InputError(fmt::format("an array of shape ({}) has more than three axes", fmt::join(shape, ", ")));
  Shape whole{1, 1, 1};
  std::ranges::copy(shape, whole.begin());
  return whole;
}

Index run_in_file(const NpyHeader& header, const Box& box) {
  const Box array = stored_array(header);
  const Box stored = as_stored(header.fortran_order, box);
  Index run = stored[2].size();
  for (int axis = 2; axis > 0 && stored[axis] == array[axis]; --axis) run *= stored[axis - 1].size();
  return run;
}

BoxPieces::BoxPieces(const NpyHeader& header, const Box& box, Index most_values)
    : fortran_order_(header.fortran_order), box_(box) {
  if (volume(box) == 0) return;
  const auto grow_along = [&](const std::array<int, 3>& axes, Index values) {
    for (const int axis : axes) {
      const Index across = volume(sides_) / sides_[axis];
      sides_[axis] = std::clamp(values / across, sides_[axis], box[axis].size());
      if (sides_[axis] < box[axis].size()) return;
    }
  };
  if (fortran_order_) grow_along({2, 1, 0}, std::min(most_values, 2 * cache_line_doubles));
  grow_along(as_stored(fortran_order_, std::array{2, 1, 0}), most_values);
  for (int axis = 0; axis < 3; ++axis) counts_[axis] = ceil_div(box[axis].size(), sides_[axis]);
}

Box BoxPieces::operator[](Index piece) const {
  const Shape place =
      as_stored(fortran_order_, cell_at(box_of_shape(as_stored(fortran_order_, counts_)), piece));
  Box cells{};
  for (int axis = 0; axis < 3; ++axis) {
    const Index first = box_[axis].begin + place[axis] * sides_[axis];
    cells[axis] = {first, std::min(box_[axis].end, first + sides_[axis])};
  }
  return cells;
}

void read_own_box(const std::filesystem::path& path, const NpyHeader& header, const Box& box,
                  std::span<double> values) {
  const ReadOnlyFile file(path);
  // A piece fits a core's cache. With several for each thread, the buffers stay small beside the box.
  const BoxPieces pieces(header, box, values_worth_a_thread);
  constexpr Index least_pieces = 4;
  share_among_threads(pieces.count(), least_pieces, [&](Range mine, int /*thread*/) {
    PieceReader reader(file, header);
    Buffer<double> unturned;
    for (Index next = mine.begin; next < mine.end; ++next) {
      const Box piece = pieces[next];
      if (header.fortran_order) {
        unturned.hold(pieces.largest());
        reader.read(piece, unturned.part({0, volume(piece)}));
        transpose_piece(unturned.data(), piece, box, values.data());
      } else {
        reader.read(piece, values.subspan(position_in(box, cell_at(piece, 0))));
      }
    }
  });
}

}  // namespace roofbeam
