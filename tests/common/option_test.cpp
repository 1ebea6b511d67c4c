#include "common/base/option.hpp"

#include <rapidcheck.h>

#include <map>

#include "common/system/target.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam {
namespace {

using Assigned = std::map<std::string, std::string>;

Assigned assigned_by(std::string_view text) {
  Assigned assigned;
  std::vector<Option> options;
  for (const std::string name : {"bc", "max-cycles", "file", "subtract-mean"}) {
    options.push_back(
        {name, name == "subtract-mean" ? "" : "VALUE", "", [&assigned, name](const std::string& value) {
           assigned[name] = name == "subtract-mean" ? "on" : value;
         }});
  }
  assign_options(text, options);
  return assigned;
}

TEST(OptionText, MeansTheSameHoweverItIsTyped) {
  const Assigned expected{{"bc", "a,b,c"}, {"max-cycles", "5"}, {"subtract-mean", "on"}};
  for (const char* text :
       {"bc=a,b,c max_cycles=5 subtract_mean", "bc=a,b,c,max_cycles=5,subtract_mean",
        "  BC = a, b , c, Max_Cycles = 5, subtract_mean = true ", "subtract_mean;bc=a,b,c;\r\nmax_cycles=5;",
        "--bc=a,b,c\t--max-cycles=5 --subtract-mean", R"(bc=x bc="a,b,c" max_cycles="5" subtract_mean=1,)"})
    EXPECT_EQ(assigned_by(text), expected) << text;
  EXPECT_EQ(assigned_by(" subtract_mean=no "), Assigned());
  EXPECT_EQ(assigned_by(""), Assigned());
}

TEST(OptionText, NamesWhatIsWrong) {
  EXPECT_TRUE(refuses([] { assigned_by("bc=a max_cycle=5"); }, "'max_cycle' is not an option"));
  EXPECT_TRUE(refuses([] { assigned_by("bc=a, max_cycle=5"); }, "'max_cycle' is not an option"));
  EXPECT_TRUE(refuses([] { assigned_by("bc a"); }, "bc needs a value"));
  EXPECT_TRUE(refuses([] { assigned_by("file=\"a b"); }, "quote is not closed"));
  EXPECT_TRUE(refuses([] { assigned_by("subtract_mean=maybe"); }, "maybe"));
  EXPECT_TRUE(refuses([] { assigned_by("=5"); }, "is not an option"));
}

TEST(OptionText, KeepsAnyQuotedValue) {
  EXPECT_TRUE(rc::check([] {
    const auto value = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab\" ,;=-\n'")));
    std::string quoted;
    for (const char letter : value) quoted.append(letter == '"' ? 2 : 1, letter);
    RC_ASSERT(assigned_by("file=\"" + quoted + "\" bc=a") == (Assigned{{"file", value}, {"bc", "a"}}));
  }));
}

TEST(OptionText, MessagesLoseTheirDashesAndFileNamesKeepThem) {
  EXPECT_EQ(in_library_spelling("--max-cycles: raise --max-cycles, or try --method cg"),
            "max_cycles: raise max_cycles, or try method cg");
  EXPECT_EQ(in_library_spelling("give --lawson 0 or 10"), "give lawson=0 or 10");
  const std::string with_files = "cannot read 'a--b-c.snt', '--x-y' or 'my --old-file.snt' -- sorry";
  EXPECT_EQ(in_library_spelling(with_files), with_files);
  EXPECT_EQ(in_library_spelling("the user's --twice-m and 'it' and --twice-m"),
            "the user's twice_m and 'it' and twice_m");
}

TEST(Target, TakesACoresShareOfItsCaches) {
  const std::vector<Cache> caches{{.bytes = 64'000},
                                  {.bytes = 8'000'000, .shared_by_cores = 4},
                                  {.bytes = 96'000'000, .shared_by_cores = 12}};
  const Target target(3, InstructionSet::avx2, caches);
  EXPECT_EQ(std::tuple(target.threads, target.lanes(), target.first_cache_bytes, target.core_cache_bytes,
                       target.last_cache_bytes, target.last_cache_cores),
            std::tuple(3, 4, 64'000, 2'000'000, 96'000'000, 12));
}

}  // namespace
}  // namespace roofbeam
