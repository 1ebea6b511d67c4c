#include "tests/common/tables/reading.hpp"
#include "tests/support/damage.hpp"

namespace roofbeam {
namespace {

TEST(TextTable, ReadsTheSameRowsHoweverTheyWereSaved) {
  expect_read({
      "1.5 -2 3 0.25\n4 5 6e3 -1\n",
      "1.5,-2,3,0.25\r\n4,5,6E+3,-1",
      "1.5, -2, 3, 0.25,\r4, 5, 6000, -1,\r",
      "\xEF\xBB\xBFX;Y;Z;Q\n1,5;-2;3;0,25\n;;;\n4;5;6000;-1\n",
      "1,5\t-2\t3\t0,25\n4\t5\t6000\t-1\n",
      "1,5 -2 3 0,25\n4 5 6000 -1\n",
      "\"x\",\"y\",\"z\",\"q\"\n\"1,5\",\"-2\",\"3\",\"0,25\"\n\"4\",\"5\",\"6000\",\"-1\"\n",
      "\"1.5\",\"-2\",\"3\",\"0.25\"\n\"4\",\"5\",\"6000\",\"-1\"\n",
      "\"1,5\",-2,3,\"0,25\"\n4,5,6000,-1\n",
      "\"1,5\",-2,3,\"0,25\" # a, b\n4,5,6000,-1 # 1, 2\n",
      "Run 12 of 2026\n\nx | y | z | q\n1.5 | -2 | 3 | 0.25\n\n\n4 | 5 | 6000 | -1\n\n",
      "| x | y | z | q |\n|---|---|---|---|\n| 1.5 | -2 | 3 | 0.25 |\n| 4 | 5 | 6000 | -1 |\n",
      "2\nTwo ions, with charge q\n  1.5D0  -2.  +3 .25 # a\n# b\n\t4\t\t5 6.0d3 \u22121\n",
      "3\n2\n1.5 -2 3 0.25\n4 5 6000 -1\n",
      "# q z y x\n0.25 3 -2 1.5\n-1 6000 5 4\n",
      "# x, y, z, q\n1.5 -2 3 0.25\n4 5 6000 -1\n",
      ",Charge (e),x (nm),y (nm),z (nm),note\n0,0.25,1.5,-2,3,\"a, b\"\n1,-1,4,5,6000,\n",
      "atom x [m] y [m] z [m] q\nNa 1.5 -2 3 0.25\nCl 4 5 6000 -1\n",
      "x\ty\tz\tvalue\nm\tm\tm\tC\n1.5\t-2\t3\t0.25\n4 5\t6000\t\t-1\n",
      "a,b,c,d\n1.5,-2,3,0.25\n4,5,6000,-1\n",
      "id,x,y,z,q\n#7,9,9,9,9\n1,1.5,-2,3,0.25\n% 8,9,9,9,9\n2,4,5,6000,-1\n",
  });
}

TEST(TextTable, LosesNoRowToItsLabel) {
  std::vector<std::string> texts;
  for (const std::string label :
       {"K #2", "C4\"", "\"C4", "O3'", R"("a ""b"", c")", "a#b", "Summit", "total_7"}) {
    texts.push_back("name,x,y,z,q\n" + label + ",1.5,-2,3,0.25\nF,4,5,6000,-1\n");
    texts.push_back("x;y;name;z;q\n1.5;-2;F;3;0.25\n4;5;" + label + ";6000;-1\n");
  }
  expect_read(texts);
  expect_read({"K #2,1.5,-2,3,0.25\nF,4,5,6000,-1\n", "C4\" 1.5 -2 3 0.25\nF 4 5 6000 -1\n"}, two_charges,
              with_columns("x=2,y=3,z=4,q=5"));
  expect_refused(
      {{"name x y z q\nK #2 1.5 -2 3 0.25\nF 4 5 6 7\n", "the 6 values of the first row"},
       {"name,x,y,z,q\n#2,1.5,-2,3,0.25\nF,4,5,6,7\n", "line 2: '#2,1.5,-2,3,0.25' may be a comment"},
       {"x y z q\nNA NA NA NA\n4 5 6 7\n", "line 2: x is 'NA'"}});
}

TEST(TextTable, TakesNoSummaryForAParticle) {
  for (const std::string label :
       {"Total", "SUM:", "Mean", "average (all)", "Grand Total", "Total charge", "max"}) {
    const std::string row = label + ",5,7,9,3\n";
    expect_refused(
        {{"ion,x,y,z,q\nK,1,2,3,1\nF,4,5,6,2\n" + row, "line 4: '" + label + "' seems to sum up"},
         {"id,x,y,z,q\n" + row + "1,1,2,3,1\n2,4,5,6,2\n", "line 2: '" + label + "' seems to sum up"}});
  }
  expect_refused({{"x,y,z,q,ion\n1,2,3,1,K\n1,2,3,1,Total\n", "line 3: 'Total'"},
                  {",ion,x,y,z,q\n0,K,1,2,3,1\n1,Sum,,,,1\n", "line 3: 'Sum'"}});
}

TEST(TextTable, TakesNoColumnNumbersForAParticle) {
  expect_read({",0,1,2,3\n0,1.5,-2,3,0.25\n1,4,5,6000,-1\n", "# 0,1,2,3\n1.5,-2,3,0.25\n4,5,6000,-1\n",
               "   0  1  2  3\n0  1.5 -2 3 0.25\n1  4 5 6000 -1\n",
               "\"1\",\"2\",\"3\",\"4\"\n1.5,-2,3,0.25\n4,5,6000,-1\n"});
  expect_refused(
      {{"0,1,2,3\n1.5,-2.0,3.0,0.25\n", "numbers of the columns, or a particle"},
       {"0\t1\t2\t3\n7\t8\t9\t1\n", "numbers of the columns, or a particle"},
       {"1,2,3,4\n.1,.2,.3,.4\n.5,.6,.7,.8\n.9,.1,.2,.3\n", "numbers of the columns, or a particle"}});
  expect_read({"0 1 2 3\n4 5 6 7\n", "x,y,z,q\n0,1,2,3\n4,5,6,7\n", "0.0,1,2,3\n4,5,6,7\n"},
              {0, 1, 2, 3, 4, 5, 6, 7});
}

TEST(TextTable, RefusesWhatItCannotBeSureOf) {
  expect_refused({
      {"", "no row of numbers"},
      {"x,y,z,q\n", "no row of numbers"},
      {"1 2 3\n", "has 3 columns"},
      {"0 1 2 3 4\n", "has 5 columns and no header"},
      {"1 2 abc 4\n1 2 3 4\n", "line 1: z is 'abc'"},
      {"abc 2 3 4\n1 2 3 4\n", "line 1: x is 'abc'"},
      {"x,y,z,q\nn/a,n/a,n/a,1\n1,2,3,4\n", "line 2"},
      {"1 2 3 4\n\n1 NaN 3 4\n", "line 3: y is 'NaN'"},
      {"1,2,3,4\n1,,3,4\n", "line 2: y is ''"},
      {"1,2,3,4\n1,2,3,#N/A\n", "line 2: q is '#N/A'"},
      {"1,2,3,4\n#N/A,2,3,4\n", "line 2: x is '#N/A'"},
      {"1\t2\t3\t4\n1\t\t3\t4\n", "line 2: y is ''"},
      {"1 2 3 4\n1 2 3\n", "line 2: '1 2 3' has 3 values"},
      {"1 2 3 4\n1 2 3 4 5\n", "has 5 values"},
      {"3\n1 2 3 4\n5 6 7 8\n", "has 3 particles, but has 2. If that number is a title"},
      {"1\n.1 2 3 4\n1\n.5 6 7 8\n", "line 3: a second frame"},
      {"1 2 3 1e999\n", "the limit is 1e+100"},
      {"1,234\t2\t3\t4\n", "decimals or thousands"},
      {"1,5;2.5;3;4\n", "another decimal mark"},
      {"1 2 3 4\n" + std::string(70'000, '1'), "longer than the limit"},
      {std::string("1\0 \0002\0", 6), "UTF-8"},
  });
}

TEST(TextTable, GivesEachRowToOnePartOfALongFile) {
  constexpr Index count = 150'000;
  std::string text = "x y z q\r\n";
  for (Index row = 0; row < count; ++row) text += std::to_string(row) + " 0 0 0.5\r\n";
  for (const Index parts : {1, 2, 13}) {
    const std::vector<double> values = values_of(text, parts);
    ASSERT_EQ(std::ssize(values), 4 * count);
    for (Index row = 0; row < count; ++row) ASSERT_EQ(values[4 * row], row);
  }
}

TEST(TextTable, FindsTheEndsOfFieldsAndLinesOfAnyLength) {
  for (std::size_t length = 0; length < 530; length += length % 256 < 20 || length % 256 > 240 ? 1 : 20) {
    const std::string word(length, length % 2 == 0 ? '7' : '\xC3');
    for (const std::string_view end : {"\n", "\r", "\r\n"}) {
      const std::string text = word + std::string(end) + "next\r\n";
      std::string_view rest = text;
      EXPECT_EQ(take_line(rest), word);
      EXPECT_EQ(rest, "next\r\n");
    }
    for (const char separator : {',', ';', '|', '\t', ' '}) {
      const std::string field = "a" + word + "#!$";
      const std::string quoted = word + "b" + separator + "c";
      std::string line = field;
      line.append(1, separator).append("\"").append(quoted).append("\"").append(1, separator);
      line.append(field).append(" # ").append(word);
      EXPECT_EQ(fields_of(line, separator), (std::vector<std::string_view>{field, quoted, field})) << line;
    }
  }
}

TEST(TextTable, GivesOneAnswerForAnyText) {
  EXPECT_TRUE(rc::check([] {
    const auto piece = rc::gen::element<std::string>(
        "1", "2.5", ",", " ", ";", "\t", "\n", "\r", "\"", "#", "x", "q", "1 2 3 4\n", "1,2,3,4\r\n", ":",
        "(", ")", "x y z", "0,1,2,3\n", "2\n", "K 1 2 3\n", "END\n", "ATOM 1 K K 1 1.0 2.0 3.0 4.0 5.0\n",
        "ITEM: ATOMS x y z q\n", "Properties=pos:R:3:q:R:1\n");
    std::string text;
    for (const std::string& each : *rc::gen::container<std::vector<std::string>>(piece)) text += each;
    assert_one_answer_in_any_number_of_parts(text);
  }));
}

TEST(TextTable, GivesOneAnswerForADamagedTable) {
  for (const char* text :
       {"1.5 -2 3 0.25\n4 5 6e3 -1\n7 8 9 1\n", "Ions\r\nX;Y;Z;Q\r\n1,5;-2;3;0,25\r\n4;5;6;-1\r\n",
        "id,q (e),x,y,z,note\n0,0.25,1.5,-2,3,\"a, b\"\n1,-1,4,5,6000,\n",
        ",0,1,2,3\n0,1.5,2,3,4\n1,5,6,7,8\n", "# (1) mass (2) x (3) y (4) z\n1 2 3 4\n",
        "\"x\" \"y\" \"z\" \"q\"\n\"1\" 1 2 3 4\n\"2\" 5 6 7 8\n"}) {
    EXPECT_TRUE(rc::check([&] { assert_one_answer_in_any_number_of_parts(damaged(text)); }));
  }
}

}  // namespace
}  // namespace roofbeam
