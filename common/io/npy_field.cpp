#include "common/io/npy_field.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <numeric>
#include <system_error>

#include "common/base/errors.hpp"
#include "common/io/array_file.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

/// Reads go in rounds of this many values, which bounds the buffers, MPI's own included.
constexpr Index round_values = Index{1} << 19;

Shape with_three_axes(const std::vector<Index>& shape) {
  if (shape.size() > 3)
    throw InputError(fmt::format("an array of shape ({}) has more than three axes", fmt::join(shape, ", ")));
  Shape whole{1, 1, 1};
  std::ranges::copy(shape, whole.begin());
  return whole;
}

MPI_Datatype element_of(Index bytes) {
  const std::array<MPI_Datatype, 4> types{MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T};
  return types.at(std::countr_zero(static_cast<std::size_t>(bytes)));
}

/// Open MPI 4 overruns a buffer on a long path, and ROMIO takes what stands before a colon for a kind of
/// file system. So MPI is given the short name that Linux has for a file that is open.
class ShortName {
 public:
  explicit ShortName(const std::filesystem::path& file)
      : descriptor_(open(file.c_str(), O_RDONLY | O_CLOEXEC)),
        problem_(descriptor_ < 0 ? std::generic_category().message(errno) : "") {}
  ShortName(const ShortName&) = delete;
  ShortName& operator=(const ShortName&) = delete;
  ~ShortName() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  std::string text() const { return fmt::format("/proc/self/fd/{}", descriptor_); }
  /// What went wrong, if anything did.
  const std::string& problem() const { return problem_; }

 private:
  int descriptor_;
  std::string problem_;
};

/// A file open for reading, in which this rank sees its own box as one run of values. InputError is thrown on
/// all ranks.
class BoxFile {
 public:
  BoxFile(const Communicator& world, const std::filesystem::path& path)
      : name_(path), world_(world), failure_(fmt::format("cannot read '{}': ", path.string())) {
    require_no(is_simulated() ? "SimGrid has no MPI-IO, so a simulated run takes no .npy file" : "");
    require_no(name_.problem());
    check(MPI_File_open(world.handle(), name_.text().c_str(), MPI_MODE_RDONLY, MPI_INFO_NULL, &file_));
  }
  BoxFile(const BoxFile&) = delete;
  BoxFile& operator=(const BoxFile&) = delete;

  void view(const NpyHeader& header, const Box& box) {
    element_ = element_of(header.element_bytes);
    values_ = volume(box);
    MPI_Datatype mine = element_;
    if (values_ > 0) {
      std::array<int, 3> whole{};
      std::array<int, 3> part{};
      std::array<int, 3> start{};
      for (int axis = 0; axis < 3; ++axis) {
        whole[axis] = to_int(with_three_axes(header.shape)[axis]);
        part[axis] = to_int(box[axis].size());
        start[axis] = to_int(box[axis].begin);
      }
      const int order = header.fortran_order ? MPI_ORDER_FORTRAN : MPI_ORDER_C;
      check_mpi(MPI_Type_create_subarray(3, whole.data(), part.data(), start.data(), order, element_, &mine),
                "MPI_Type_create_subarray");
      check_mpi(MPI_Type_commit(&mine), "MPI_Type_commit");
    }
    check(MPI_File_set_view(file_, header.data_offset, element_, mine, "native", MPI_INFO_NULL));
    if (values_ > 0) MPI_Type_free(&mine);
  }

  /// Calls `transfer(first value, count)` the same number of times on every rank.
  template <class Transfer>
  void in_rounds(Transfer transfer) const {
    const Index most = world_.reduced(values_, Reduction::max);
    for (Index first = 0; first < most; first += round_values) {
      transfer(std::min(first, values_), std::clamp<Index>(values_ - first, 0, round_values));
    }
  }

  // Open MPI's collective transfers report success when the disk fails. They are used only for
  // Fortran order, where a rank's runs of values are too short to read alone.
  void read(void* to, Index count, bool collectively) {
    MPI_Status status{};
    const auto transfer = collectively ? MPI_File_read_all : MPI_File_read;
    check(transfer(file_, to, to_int(count), element_, &status));
    require_moved(status, count);
  }

  /// Not left to a destructor, since it is collective and can fail.
  void finish() { check(MPI_File_close(&file_)); }

 private:
  void require_no(const std::string& problem) const {
    world_.agree([&] {
      if (!problem.empty()) throw InputError(failure_ + problem);
    });
  }

  void check(int code) const { require_no(code == MPI_SUCCESS ? "" : mpi_error_text(code)); }

  void require_moved(const MPI_Status& status, Index count) const {
    int moved = 0;
    if (count > 0) check_mpi(MPI_Get_count(&status, element_, &moved), "MPI_Get_count");
    require_no(moved == count ? "" : "only part of the data was transferred");
  }

  ShortName name_;
  const Communicator& world_;
  std::string failure_;
  MPI_File file_ = MPI_FILE_NULL;
  MPI_Datatype element_ = MPI_DOUBLE;
  Index values_ = 0;
};

/// The position of a box's n-th value in Fortran order, among its values in C order.
Index position_in_c_order(Index n, const Shape& shape) {
  const Index x = n % shape[0];
  const Index y = n / shape[0] % shape[1];
  const Index z = n / shape[0] / shape[1];
  return (x * shape[1] + y) * shape[2] + z;
}

void require_finite(const std::filesystem::path& path, const NpyHeader& header, const Box& box,
                    std::span<const double> values) {
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  throw InputError(fmt::format("'{}' holds a value that is not finite: {} at {}", path.string(), *bad,
                               format_position(box, bad - values.begin(), header.shape.size())));
}

}  // namespace

std::string format_position(const Box& box, Index n, std::size_t axes) {
  const Shape at = cell_at(box, n);
  return fmt::format("[{}]", fmt::join(std::span(at).first(std::min(axes, at.size())), ", "));
}

void read_box(const Communicator& world, const std::filesystem::path& path, const NpyHeader& header,
              const Box& box, std::span<double> values) {
  world.agree([&] { require_box_within(with_three_axes(header.shape), box, std::ssize(values)); });
  BoxFile file(world, path);
  file.view(header, box);
  std::vector<char> buffer(std::min(round_values, volume(box) + 1) * header.element_bytes);
  std::array<double, 1024> decoded{};
  const Shape shape = shape_of(box);
  file.in_rounds([&](Index first, Index count) {
    file.read(buffer.data(), count, header.fortran_order);
    if (!header.fortran_order) {
      decode_npy_values(header, buffer.data(), values.subspan(first, count));
      return;
    }
    for (Index done = 0; done < count; done += std::ssize(decoded)) {
      const Index some = std::min(std::ssize(decoded), count - done);
      decode_npy_values(header, &buffer[done * header.element_bytes], std::span(decoded).first(some));
      for (Index i = 0; i < some; ++i) values[position_in_c_order(first + done + i, shape)] = decoded[i];
    }
  });
  file.finish();
}

void read_field(const Communicator& world, const std::filesystem::path& path, const NpyHeader& header,
                const Box& box, std::span<double> values) {
  read_box(world, path, header, box, values);
  world.agree([&] { require_finite(path, header, box, values.first(volume(box))); });
}

Index npy_file_bytes(const std::vector<Index>& shape) {
  return std::ssize(format_npy_header(shape)) +
         std::accumulate(shape.begin(), shape.end(), double_bytes, std::multiplies());
}

void write_box(const Communicator& world, const std::filesystem::path& path, const std::vector<Index>& shape,
               const Box& box, std::span<const double> values) {
  Shape whole{};
  world.agree([&] { whole = with_three_axes(shape); });
  write_array_file(world, path, format_npy_header(shape), whole, box, {values});
}

}  // namespace roofbeam
