#include "common/io/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iterator>
#include <random>
#include <system_error>

#include "common/base/text.hpp"

namespace roofbeam {
namespace {

namespace fs = std::filesystem;

std::string cannot(std::string_view verb, const fs::path& path, std::string_view reason) {
  return fmt::format("cannot {} '{}': {}", verb, path.string(), reason);
}

std::string describe(int error) { return std::generic_category().message(error); }

/// Follows links, also one whose target does not exist yet.
fs::path resolve(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int link = 0; link < most_links && fs::is_symlink(path, error); ++link) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : resolved;
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& destination)
    : named_(destination), destination_(resolve(destination)) {
  struct stat existing{};
  const bool replaces = stat(destination.c_str(), &existing) == 0;
  if (!replaces && errno != ENOENT) fail(errno);
  if (replaces ? S_ISDIR(existing.st_mode) : !destination.has_filename()) fail(EISDIR);
  if (replaces && !S_ISREG(existing.st_mode))
    throw RunError(cannot("write", named_, "it is not a regular file"));
  if (replaces && access(destination_.c_str(), W_OK) != 0) fail(errno);

  std::random_device entropy;
  draft_ = destination_.parent_path() / fmt::format(".roofbeam-{:08x}{:08x}.part", entropy(), entropy());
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

void AtomicFile::reserve(Index bytes) {
  if (fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, 0, bytes) != 0 && errno != EOPNOTSUPP && errno != ENOSYS)
    fail(errno);
}

void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || rename(draft_.c_str(), destination_.c_str()) != 0) fail(errno);
}

FilePart::FilePart(fs::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw RunError(cannot("write", path_, describe(errno)));
}

FilePart::~FilePart() { close(descriptor_); }

void FilePart::write_at(Index offset, std::span<const std::byte> bytes) {
  for (Index done = 0; done < std::ssize(bytes);) {
    const ssize_t written = pwrite(descriptor_, bytes.data() + done, bytes.size() - done, offset + done);
    if (written < 0 && errno != EINTR) throw RunError(cannot("write", path_, describe(errno)));
    done += std::max<Index>(0, written);
  }
}

void FilePart::flush() {
  if (fsync(descriptor_) != 0) throw RunError(cannot("write", path_, describe(errno)));
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.append(bytes);
  file.commit();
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
