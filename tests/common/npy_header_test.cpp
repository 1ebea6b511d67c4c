#include "common/io/npy_header.hpp"

#include <rapidcheck.h>

#include "tests/support/checks.hpp"
#include "tests/support/damage.hpp"

namespace roofbeam {
namespace {

std::string npy_file(const std::string& dictionary, std::size_t data_bytes) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) + '\0' + dictionary +
         std::string(data_bytes, '\0');
}

TEST(NpyHeader, ReadsWhatOtherWritersMake) {
  const TemporaryFolder folder;
  const std::string dictionary = R"({"shape":(2L,3L,1L),"fortran_order":True,"descr":">f4"})";
  const NpyHeader header = read_npy_header(folder.write("a.npy", npy_file(dictionary, 24)));
  EXPECT_EQ(header.shape, (std::vector<Index>{2, 3, 1}));
  EXPECT_EQ(header.element_bytes, 4);
  EXPECT_TRUE(header.fortran_order && header.swap_bytes);
  EXPECT_EQ(header.data_offset, 10 + std::ssize(dictionary));
}

TEST(NpyHeader, RefusesAShapeThatOverflows) {
  const TemporaryFolder folder;
  const auto path = folder.write(
      "a.npy", npy_file("{'descr':'<f8','fortran_order':False,'shape':(4294967296,4294967296)}", 0));
  EXPECT_TRUE(refuses([&] { read_npy_header(path); }, "impossibly large"));
}

TEST(NpyHeader, RefusesEveryTruncation) {
  const TemporaryFolder folder;
  const std::string whole = format_npy_header({2, 2, 1}) + std::string(32, '\0');
  EXPECT_EQ(read_npy_header(folder.write("a.npy", whole)).data_offset % 64, 0);
  for (std::size_t length = 1; length < whole.size(); ++length) {
    EXPECT_TRUE(
        refuses([&] { read_npy_header(folder.write("a.npy", whole.substr(0, length))); }, "truncated"))
        << length;
  }
}

TEST(NpyHeader, ADamagedHeaderIsRefusedOrStillAccountsForTheFile) {
  const TemporaryFolder folder;
  EXPECT_TRUE(rc::check([&] {
    for (int trial = 0; trial < 30; ++trial) {
      const std::string bytes = damaged(format_npy_header({3, 4, 5})) + std::string(480, '\0');
      try {
        const NpyHeader header = read_npy_header(folder.write("a.npy", bytes));
        Index data_bytes = header.element_bytes;
        for (const Index extent : header.shape) data_bytes *= extent;
        RC_ASSERT(header.data_offset + data_bytes == std::ssize(bytes));
      } catch (const InputError& error) {
        RC_ASSERT(std::string_view(error.what()).find("a.npy") != std::string_view::npos);
      }
    }
  }));
}

}  // namespace
}  // namespace roofbeam
