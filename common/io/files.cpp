#include "common/io/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <future>
#include <iterator>
#include <random>
#include <system_error>
#include <vector>

#include "common/base/text.hpp"

namespace roofbeam {
namespace {

namespace fs = std::filesystem;

std::string cannot(std::string_view verb, const fs::path& path, std::string_view reason) {
  return fmt::format("cannot {} '{}': {}", verb, path.string(), reason);
}

std::string describe(int error) { return std::generic_category().message(error); }

/// The path, and where each link leads from there. The last need not exist.
std::vector<fs::path> chain_of_links(const fs::path& path) {
  constexpr std::size_t most_links = 40;
  std::vector<fs::path> chain{path};
  for (std::error_code error; chain.size() <= most_links && fs::is_symlink(chain.back(), error);)
    chain.push_back(chain.back().parent_path() / fs::read_symlink(chain.back(), error));
  return chain;
}

fs::path resolve(const fs::path& path) {
  const fs::path last = chain_of_links(path).back();
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(last, error), error);
  return error ? last : resolved;
}

/// Such as /dev/fd/3, which stands for a stream even if a regular file is behind it.
bool names_a_descriptor(const fs::path& path) {
  return std::ranges::any_of(chain_of_links(path), [](const fs::path& step) {
    struct statfs system{};
    return statfs((step.parent_path() / ".").c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
  });
}

void require_replaceable(const fs::path& path, const struct stat& file) {
  for (const auto& [descriptor, name] : {std::pair(STDOUT_FILENO, "output"), {STDERR_FILENO, "error"}}) {
    struct stat stream{};
    if (S_ISREG(file.st_mode) && fstat(descriptor, &stream) == 0 && stream.st_dev == file.st_dev &&
        stream.st_ino == file.st_ino)
      throw RunError(cannot("write", path, fmt::format("it is this program's standard {}", name)));
  }
  if (!S_ISREG(file.st_mode) || names_a_descriptor(path))
    throw RunError(cannot("write", path, "it is not a regular file"));
}

fs::path draft_beside(const fs::path& destination) {
  std::random_device entropy;
  return destination.parent_path() / fmt::format(".roofbeam-{:08x}{:08x}.part", entropy(), entropy());
}

/// A file system that has no such call is no failure.
bool reaches_the_disk(int descriptor) {
  return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP;
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& destination)
    : named_(destination),
      destination_(resolve(destination)),
      draft_(draft_beside(destination_)),
      listed_(draft_) {
  struct stat existing{};
  const bool replaces = stat(destination.c_str(), &existing) == 0;
  if (!replaces && errno != ENOENT) fail(errno);
  if (replaces ? S_ISDIR(existing.st_mode) : !destination.has_filename()) fail(EISDIR);
  if (replaces) require_replaceable(destination, existing);
  if (replaces && access(destination_.c_str(), W_OK) != 0) fail(errno);

  constexpr mode_t anyone_as_umask_allows = 0666;
  const mode_t mode = replaces ? existing.st_mode & ACCESSPERMS : anyone_as_umask_allows;
  descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) fail(errno);
  if (replaces) fchmod(descriptor_, mode);
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  unlink(draft_.c_str());
}

void AtomicFile::fail(int error) const { throw RunError(cannot("write", named_, describe(error))); }

void AtomicFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void AtomicFile::reserve(Index bytes) const {
  // File systems refuse this with all kinds of errors. If the space is truly missing, the writes say so.
  fallocate(descriptor_, 0, 0, bytes);
}

Index AtomicFile::block_bytes() const {
  constexpr Index least = Index{1} << 20;
  constexpr Index most = 16 * least;
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail(errno);
  return std::clamp(round_up(status.st_blksize, least), least, most);
}

void AtomicFile::commit() {
  if (!reaches_the_disk(descriptor_) || rename(draft_.c_str(), destination_.c_str()) != 0) fail(errno);
}

FilePart::FilePart(const fs::path& path, const fs::path& named)
    : named_(named.empty() ? path : named), descriptor_(open(path.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ >= 0) return;
  throw RunError(
      cannot("write", named_, errno == ENOENT ? "its folder is not shared by all nodes" : describe(errno)));
}

FilePart::~FilePart() { close(descriptor_); }

void FilePart::write_at(Index offset, std::span<const std::byte> bytes) {
  for (Index done = 0; done < std::ssize(bytes);) {
    const ssize_t written = pwrite(descriptor_, bytes.data() + done, bytes.size() - done, offset + done);
    if (written < 0 && errno != EINTR) throw RunError(cannot("write", named_, describe(errno)));
    done += std::max<Index>(0, written);
  }
  // The disk starts on these bytes while the next are copied. Any failure shows in `flush`.
  if (!bytes.empty()) sync_file_range(descriptor_, offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
}

void FilePart::flush() {
  // A thread that waits for the disk handles no signal, and mpirun kills a second after it has asked to end.
  std::async([this] {
    if (!reaches_the_disk(descriptor_)) throw RunError(cannot("write", named_, describe(errno)));
  }).get();
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.append(bytes);
  file.commit();
}

void write_standard_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw RunError("cannot write to standard output: " + describe(errno));
}

void require_writable(const fs::path& path, Index bytes) {
  const auto require_room = [&](std::uintmax_t room, std::string_view giver) {
    if (std::cmp_less_equal(bytes, room)) return;
    throw InputError(cannot("write", path,
                            fmt::format("it needs {}, and {} {}", format_bytes(bytes), giver,
                                        format_bytes(static_cast<Index>(room)))));
  };
  try {
    const AtomicFile trial(path);
    std::error_code unknown;  // Then the space reads as the largest value.
    require_room(fs::space(trial.draft(), unknown).available, "the disk has");
  } catch (const RunError& error) {
    throw InputError(error.what());
  }
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0) require_room(limit.rlim_cur, "ulimit allows");
}

void require_readable(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) {
    throw InputError(cannot("read", path, describe(errno)));
  }
  if (!S_ISREG(status.st_mode)) throw InputError(cannot("read", path, "it is not a regular file"));
}

std::string read_file(const fs::path& path, Index most_bytes) {
  require_readable(path);
  if (std::cmp_greater(fs::file_size(path), most_bytes)) {
    throw InputError(cannot("read", path, "it is larger than the limit of " + format_bytes(most_bytes)));
  }
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing) || resolve(a) == resolve(b);
}

}  // namespace roofbeam
