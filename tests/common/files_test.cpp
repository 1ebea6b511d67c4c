#include "common/io/files.hpp"

#include <sys/stat.h>

#include "tests/support/checks.hpp"

namespace roofbeam {
namespace {

namespace fs = std::filesystem;

auto files_in(const TemporaryFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path), {});
}

TEST(AtomicFile, LeavesTheOldFileAndNoDraftUnlessCommitted) {
  const TemporaryFolder folder;
  const fs::path path = folder.write("result", "old");
  AtomicFile(path).append("half");
  require_writable(path, 10);
  EXPECT_EQ(read_file(path, 10), "old");
  EXPECT_EQ(files_in(folder), 1);
}

TEST(AtomicFile, KeepsLinksAndPermissions) {
  const TemporaryFolder folder;
  const fs::path target = folder.write("private", "old");
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(target, owner_only);
  fs::create_symlink("private", folder.path / "link");
  write_file(folder.path / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder.path / "link"));
  EXPECT_EQ(read_file(target, 10), "new");
  EXPECT_EQ(fs::status(target).permissions(), owner_only);
  EXPECT_TRUE(same_file(target, folder.path / "link"));
}

TEST(Files, RefusesWhatIsNoPlainFile) {
  const TemporaryFolder folder;
  const fs::path pipe = folder.path / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), S_IRWXU), 0);
  EXPECT_TRUE(refuses([&] { require_writable(pipe, 1); }, "not a regular file"));
  EXPECT_TRUE(refuses([&] { require_readable(pipe); }, "not a regular file"));
  EXPECT_TRUE(refuses([&] { require_writable(folder.path, 1); }, "Is a directory"));
  EXPECT_TRUE(refuses([&] { require_writable(folder.path / "no/such", 1); }, "No such file"));
  EXPECT_TRUE(refuses([&] { require_writable(folder.path / "huge", Index{1} << 62); }, "the disk has"));
  EXPECT_TRUE(refuses([&] { read_file(folder.write("long", "12345"), 4); }, "limit"));
}

}  // namespace
}  // namespace roofbeam
