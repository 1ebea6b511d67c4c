#include "miniapps/fft/wisdom.hpp"

#include <fftw3.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "common/base/errors.hpp"
#include "common/io/files.hpp"
#include "common/system/fftw_lock.hpp"
#include "common/system/topology.hpp"

namespace roofbeam::fft {
namespace {

namespace fs = std::filesystem;

std::string export_wisdom() {
  const auto lock = fftw_planner_lock();
  std::string wisdom;
  fftw_export_wisdom([](char c, void* text) { static_cast<std::string*>(text)->push_back(c); }, &wisdom);
  return wisdom;
}

bool import_wisdom(const std::string& wisdom) {
  const auto lock = fftw_planner_lock();
  return fftw_import_wisdom_from_string(wisdom.c_str()) != 0;
}

/// Returns what the file holds.
std::string load(const WisdomFile& file) {
  constexpr Index most_bytes = 64'000'000;
  if (std::error_code missing; !fs::exists(file.path, missing)) return {};
  std::string wisdom = read_file(file.path, most_bytes);
  if (!wisdom.empty() && !import_wisdom(wisdom)) {
    throw InputError(
        fmt::format("'{}' is not wisdom for this build of FFTW; remove it, or name another file", file.path));
  }
  return wisdom;
}

void save(const WisdomFile& file, const std::string& wisdom) {
  if (file.is_cache) fs::create_directories(fs::path(file.path).parent_path());
  write_file(file.path, wisdom);
}

template <class Step>
void with_file(const WisdomFile& file, Step step) {
  if (file.path.empty()) return;
  try {
    step();
  } catch (const std::runtime_error&) {
    if (!file.is_cache) throw;
  }
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string default_wisdom_file() {
  fs::path folder = environment("XDG_CACHE_HOME");
  if (folder.empty()) folder = fs::path(environment("HOME")) / ".cache";
  if (folder.is_relative()) return {};
  // A cluster's unlike nodes share one home.
  std::string cpu = Topology::of_this_node().cpu_model();
  std::erase_if(cpu, [](unsigned char c) { return std::isalnum(c) == 0; });
  return folder / "roofbeam" / ("fftw-wisdom-" + cpu);
}

}  // namespace

void with_shared_wisdom(const Communicator& world, WisdomFile file, const std::function<void()>& planning) {
  std::string wisdom;
  world.on_root([&] {
    if (file.is_cache) file.path = default_wisdom_file();
    std::string stored;
    with_file(file, [&] { stored = load(file); });
    planning();
    wisdom = export_wisdom();
    if (wisdom.size() != stored.size()) with_file(file, [&] { save(file, wisdom); });
  });
  wisdom = world.broadcast(wisdom);
  world.agree([&] {
    if (world.is_root()) return;
    import_wisdom(wisdom);
    planning();
  });
}

}  // namespace roofbeam::fft
