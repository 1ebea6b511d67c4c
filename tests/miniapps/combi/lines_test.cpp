// The passes over parts of a grid, each against plain loops.

#include <gtest/gtest.h>

#include <random>

#include "miniapps/combi/app/line_steps.hpp"

namespace roofbeam::combi {
namespace {

class CombinationLines : public testing::Test {
 protected:
  Index below(Index limit) { return static_cast<Index>(random() % limit); }
  Index one_of(std::initializer_list<Index> choices) { return choices.begin()[below(std::ssize(choices))]; }
  std::vector<double> whole_numbers(Index count) {
    std::vector<double> values(count);
    for (double& value : values) value = real(below(1000));
    return values;
  }

  std::mt19937 random{3};
};

void expect_stepped(const Lines& lines, const std::vector<double>& old) {
  for (Index line = 0; line < lines.outers * lines.inners; ++line) {
    const auto at = [&](Index i) {
      return (line / lines.inners * lines.length + i) * lines.inners + line % lines.inners;
    };
    const auto value = [&](Index i) {
      if (lines.before == nullptr) return old[at((i + lines.length) % lines.length)];
      if (i < lines.own.begin) return lines.before[line];
      return i < lines.own.end ? old[at(i)] : lines.after[line];
    };
    for (Index i = lines.own.begin; i < lines.own.end; ++i)
      ASSERT_EQ(lines.values[at(i)], 2 * value(i - 1) + 3 * value(i) + 5 * value(i + 1));
  }
}

TEST_F(CombinationLines, TakeAStepOfAnyShape) {
  for (int trial = 0; trial < 150; ++trial) {
    const Index inners = one_of({1, 1, 2, 3, 15, 16, 300});
    const Index length = one_of({1, 2, 3, 8, 1 + 2500 / inners});
    const Index outers = one_of({1, 3, 1 + 3000 / (length * inners)});
    const std::vector<double> old = whole_numbers(outers * length * inners);
    std::vector<double> values = old;
    std::vector<double> faces = whole_numbers(2 * outers * inners);
    Lines lines{values.data(), outers, length, inners, {0, length}, nullptr, nullptr};
    if (trial % 2 == 0) {
      lines.own.begin = below(length);
      lines.own.end -= below(lines.own.size());
      lines.before = faces.data();
      lines.after = faces.data() + outers * inners;
    }
    step_lines(lines, {2, 3, 5}, trial % 3 == 0);
    SCOPED_TRACE(trial);
    expect_stepped(lines, old);
  }
}

TEST_F(CombinationLines, OfABoxAreCopiedAndVisitedInOrder) {
  for (int trial = 0; trial < 200; ++trial) {
    StridedBox box{.dimensions = to_int(below(5))};
    std::vector<Index> offsets{0};
    Index room = 1;
    for (int axis = 0; axis < box.dimensions; room *= box.extents[axis++] + one_of({0, 0, 2})) {
      box.extents[axis] = one_of({1, 2, 9});
      box.strides[axis] = room;
      for (Index i = 0, inners = std::ssize(offsets); i < inners * (box.extents[axis] - 1); ++i)
        offsets.push_back(offsets[i] + room);
    }
    std::vector<double> values = whole_numbers(room);
    box.first = values.data();
    std::vector<double> expected(offsets.size());
    std::ranges::transform(offsets, expected.begin(), [&](Index offset) { return values[offset]; });
    std::vector<double> packed(box.size());
    copy_box(box, box.packed_at(packed.data()));
    EXPECT_EQ(packed, expected);
    std::vector<double> visited;
    const Index cut = below(box.size());
    for (const Range part : {Range{0, cut}, Range{cut, box.size()}})
      for_each_run(box, part, [&](const double* run, Index length) {
        visited.insert(visited.end(), run, run + length);
      });
    EXPECT_EQ(visited, expected);
  }
}

}  // namespace
}  // namespace roofbeam::combi
