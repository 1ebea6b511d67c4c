#include "common/parallel/box.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace roofbeam {
namespace {

TEST(Share, PutsTheLargerPartsFirst) {
  EXPECT_EQ(share(7, 3, 0), (Range{0, 3}));
  EXPECT_EQ(share(7, 3, 2), (Range{5, 7}));
  EXPECT_TRUE(share(4, 7, 5).empty());
  EXPECT_EQ(share_in_grains({10, 50}, 16, 2, 1), (Range{42, 50}));
}

TEST(Share, TilesAnyRangeEvenly) {
  EXPECT_TRUE(rc::check([] {
    const Index begin = *rc::gen::inRange<Index>(0, 100);
    const Range whole{begin, begin + *rc::gen::inRange<Index>(0, Index{1} << 40)};
    const Index parts = *rc::gen::inRange<Index>(1, 200);
    const Index grain = *rc::gen::inRange<Index>(1, 20);
    Index next = whole.begin;
    for (Index part = 0; part < parts; ++part) {
      const Range mine = share_in_grains(whole, grain, parts, part);
      RC_ASSERT(mine.begin == next);
      RC_ASSERT(std::abs(mine.size() - whole.size() / parts) <= 2 * grain - 1);
      next = mine.end;
    }
    RC_ASSERT(next == whole.end);
  }));
}

TEST(ToInt, RefusesWhatDoesNotFit) {
  EXPECT_EQ(to_int(Index{2147483647}), 2147483647);
  EXPECT_THROW(to_int(Index{2147483648}), std::overflow_error);
}

}  // namespace
}  // namespace roofbeam
