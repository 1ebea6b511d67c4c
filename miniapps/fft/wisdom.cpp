#include "miniapps/fft/wisdom.hpp"

#include <fftw3.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "common/base/errors.hpp"
#include "common/io/files.hpp"
#include "common/system/topology.hpp"
#include "miniapps/fft/fftw_lines.hpp"

namespace roofbeam::fft {
namespace {

namespace fs = std::filesystem;

std::string export_wisdom() {
  std::string wisdom;
  fftw_export_wisdom([](char c, void* text) { static_cast<std::string*>(text)->push_back(c); }, &wisdom);
  return wisdom;
}

void load(const WisdomFile& file) {
  constexpr Index most_bytes = 64'000'000;
  if (std::error_code missing; !fs::exists(file.path, missing)) return;
  const std::string wisdom = read_file(file.path, most_bytes);
  if (!wisdom.empty() && fftw_import_wisdom_from_string(wisdom.c_str()) == 0) {
    throw InputError(
        fmt::format("'{}' is not wisdom for this build of FFTW; remove it, or name another file", file.path));
  }
}

void save(const WisdomFile& file, const std::string& wisdom) {
  if (!file.named_by_user) fs::create_directories(fs::path(file.path).parent_path());
  write_file(file.path, wisdom);
}

template <class Step>
void with_file(const WisdomFile& file, Step step) {
  if (file.path.empty()) return;
  try {
    step();
  } catch (const std::runtime_error&) {
    if (file.named_by_user) throw;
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

void share_wisdom(const Communicator& world, const Plan& plan, WisdomFile file) {
  if (plan.radices(0) && plan.radices(1) && plan.radices(2)) return;
  std::string wisdom;
  world.on_root([&] {
    if (!file.named_by_user) file.path = default_wisdom_file();
    with_file(file, [&] { load(file); });
    const std::string known = export_wisdom();
    for (int axis = 0; axis < 3; ++axis) {
      if (!plan.radices(axis)) const FftwLines planned(plan.problem().axes[axis]);
    }
    wisdom = export_wisdom();
    if (wisdom.size() != known.size()) with_file(file, [&] { save(file, wisdom); });
  });
  fftw_import_wisdom_from_string(world.broadcast(wisdom).c_str());
}

}  // namespace roofbeam::fft
