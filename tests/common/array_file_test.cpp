#include "common/io/array_file.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "common/io/files.hpp"
#include "common/io/npy_field.hpp"
#include "common/parallel/loops.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam {
namespace {

/// Each value is its own position in the array.
std::vector<double> numbered(const Shape& shape, const Box& box) {
  std::vector<double> values;
  for (Index x = box[0].begin; x < box[0].end; ++x) {
    for (Index y = box[1].begin; y < box[1].end; ++y) {
      for (Index z = box[2].begin; z < box[2].end; ++z)
        values.push_back(real((x * shape[1] + y) * shape[2] + z));
    }
  }
  return values;
}

/// Cuts one box after another at random, so that some are thin and some are empty.
Box random_tile(const Communicator& world, const Shape& shape, std::mt19937& engine) {
  std::vector<Box> boxes{box_of_shape(shape)};
  while (std::ssize(boxes) < world.size()) {
    Box& first = boxes[engine() % boxes.size()];
    Box second = first;
    const std::size_t axis = engine() % 3;
    first[axis].end = second[axis].begin = first[axis].begin + Index(engine()) % (first[axis].size() + 1);
    boxes.push_back(second);
  }
  std::ranges::shuffle(boxes, engine);
  return boxes[world.rank()];
}

struct ArrayFile : testing::Test {
  ~ArrayFile() override { world.barrier(); }

  Communicator world{MPI_COMM_WORLD};
  TemporaryFolder folder;
  std::filesystem::path path = world.broadcast(folder.path / "array");
};

TEST_F(ArrayFile, HoldsTheHeaderAndEveryValueForAnyTiling) {
  std::mt19937 engine(5);
  const std::vector<Shape> shapes{{1, 1, 1},      {0, 4, 1},      {3, 5, 7},      {83, 79, 89},
                                  {150001, 4, 1}, {5, 1, 200003}, {1, 900001, 1}, {64, 64, 64}};
  for (int trial = 0; trial < 24; ++trial) {
    const Shape shape = shapes[trial % shapes.size()];
    const std::string header(std::array{0, 131, 1'100'003}.at(trial % 3), 'h');
    const Box box = random_tile(world, shape, engine);
    const std::vector<double> values = numbered(shape, box);
    const std::size_t count = engine() % 2 == 0 && box[0].size() < 100 ? box[0].size() : 1;
    std::vector<std::vector<double>> apart;
    for (std::size_t i = 0; i < count; ++i) {
      const Range part = share(std::ssize(values), count, i);
      apart.emplace_back(values.begin() + part.begin, values.begin() + part.end);
    }
    write_array_file(world, path, world.is_root() ? header : "", shape, box, {apart.begin(), apart.end()});
    if (!world.is_root()) continue;
    const std::vector<double> all = numbered(shape, box_of_shape(shape));
    const std::string data(reinterpret_cast<const char*>(all.data()), all.size() * sizeof(double));
    EXPECT_TRUE(read_file(path, 100'000'000) == header + data) << "trial " << trial;
  }
}

TEST_F(ArrayFile, ServesOneAndTwoAxes) {
  for (const std::vector<Index>& axes : {std::vector<Index>{11}, {11, 6}}) {
    const Shape shape{11, axes.size() == 2 ? 6 : 1, 1};
    Box box = box_of_shape(shape);
    box[0] = share(11, world.size(), world.rank());
    write_box(world, path, axes, box, numbered(shape, box));
    const NpyHeader header = read_npy_header(path);
    EXPECT_EQ(header.shape, axes);
    box = box_of_shape(shape);
    box[1] = share(shape[1], world.size(), world.rank());
    std::vector<double> values(volume(box));
    read_field(world, path, header, box, values);
    EXPECT_EQ(values, numbered(shape, box));
  }
}

/// The numbered array as a file with this header holds it.
template <class Stored>
std::string stored_numbers(const NpyHeader& header, const Shape& shape) {
  std::string bytes(header.data_offset + volume(shape) * sizeof(Stored), 'h');
  for (Index n = 0; n < volume(shape); ++n) {
    const auto [x, y, z] = cell_at(box_of_shape(shape), n);
    auto value = std::bit_cast<std::array<char, sizeof(Stored)>>(static_cast<Stored>(n));
    if (header.swap_bytes) std::ranges::reverse(value);
    const Index place = header.fortran_order ? (z * shape[1] + y) * shape[0] + x : n;
    std::ranges::copy(value, &bytes[header.data_offset + place * sizeof(Stored)]);
  }
  return bytes;
}

TEST_F(ArrayFile, AnyBoxIsReadInEitherOrderOfAxesAndBytes) {
  std::mt19937 engine(6);
  const std::vector<Shape> shapes{{1, 1, 1},     {3, 5, 7},     {83, 79, 89}, {70001, 4, 1},
                                  {5, 1, 60003}, {701, 811, 1}, {19, 3, 2003}};
  for (int trial = 0; trial < 56; ++trial) {
    const Shape shape = shapes[trial % shapes.size()];
    const NpyHeader header{.shape = {shape.begin(), shape.end()},
                           .element_bytes = trial % 4 < 2 ? 8 : 4,
                           .swap_bytes = trial % 8 >= 4,
                           .fortran_order = trial % 2 == 1,
                           .data_offset = 70};
    world.on_root([&] {
      folder.write("array", header.element_bytes == 8 ? stored_numbers<double>(header, shape)
                                                      : stored_numbers<float>(header, shape));
    });
    // Slabs across the file's fastest axis, and boxes that overlap or leave a margin.
    std::array boxes{random_tile(world, shape, engine), box_of_shape(shape), box_of_shape(shape)};
    const int across = header.fortran_order ? 0 : 2;
    boxes[1][across] = share(shape[across], world.size(), world.rank());
    for (Range& side : boxes[2]) side = share(side, 1 + Index(engine()) % 3, 0);
    boxes[2][1].begin = std::min<Index>(1 + world.rank(), boxes[2][1].end);
    for (const Box& box : boxes) {
      std::vector<double> values(volume(box), -1);
      read_field(world, path, header, box, values);
      EXPECT_TRUE(values == numbered(shape, box)) << "trial " << trial;
    }
  }
}

TEST_F(ArrayFile, AFileThatHasShrunkOrHoldsNoNumberIsRefusedOnAllRanks) {
  const Shape shape{60, 60, 60};
  Box box = box_of_shape(shape);
  box[2] = share(shape[2], world.size(), world.rank());
  std::vector<double> values(volume(box));
  if (world.rank() == world.size() - 1) values.back() = std::nan("");
  write_box(world, path, {60, 60, 60}, box, values);
  const NpyHeader header = read_npy_header(path);
  EXPECT_TRUE(refuses([&] { read_field(world, path, header, box, values); }, "nan at [59, 59, 59]"));
  world.on_root([&] { std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1); });
  EXPECT_TRUE(refuses([&] { read_box(world, path, header, box, values); }, "became shorter"));
}

TEST_F(ArrayFile, RefusesBoxesThatDoNotTileItOnAllRanks) {
  const std::vector<double> values(8);
  const auto root_gives = [&](Box box, std::size_t count) {
    return [&, box, count] {
      write_box(world, path, {2, 2, 2}, world.is_root() ? box : Box{}, std::span(values).first(count));
    };
  };
  EXPECT_TRUE(refuses(root_gives(box_of_shape({1, 2, 2}), 8), "leave out"));
  EXPECT_TRUE(refuses(root_gives(box_of_shape({4, 2, 1}), 8), "not within"));
  EXPECT_TRUE(refuses(root_gives(box_of_shape({2, 2, 2}), 7), "was given 7"));
  const auto differ = [&] { write_box(world, path, {2, 2, world.is_root() ? 2 : 3}, Box{}, values); };
  EXPECT_TRUE(refuses(differ, world.size() > 1 ? "differ on the shape" : "leave out"));
  world.barrier();
  EXPECT_TRUE(std::filesystem::is_empty(folder.path));
}

}  // namespace
}  // namespace roofbeam
