#include "miniapps/ci/spectrum/checkpoint.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/json.hpp"
#include "common/io/files.hpp"

namespace roofbeam::ci {
namespace {

constexpr std::string_view checkpoint_format = "roofbeam-ci checkpoint 1";
constexpr Index longest_header = 1'000'000;

[[noreturn]] void refuse_checkpoint(const std::string& path, std::string_view reason) {
  throw InputError(
      fmt::format("'{}' {}, and is left as it is. Remove it, or name another --checkpoint", path, reason));
}

Progress parse_progress(const Checkpoint& checkpoint, const std::string& line) {
  try {
    const Json header = Json::parse(line);
    if (header.at("format") != checkpoint_format) refuse_checkpoint(checkpoint.path, "is no checkpoint");
    if (header.at("problem") != checkpoint.problem)
      refuse_checkpoint(checkpoint.path, "is the checkpoint of another problem");
    return {header.at("energies"),
            {header.at("kept_values"), header.at("kept_couplings")},
            header.at("rounds"),
            header.at("products"),
            header.at("is_done")};
  } catch (const Json::exception&) {
    refuse_checkpoint(checkpoint.path, "is no checkpoint");
  }
}

/// A smaller budget than before keeps fewer Ritz vectors.
Progress read_checkpoint(const Checkpoint& checkpoint, const Vectors& vectors) {
  require_readable(checkpoint.path);
  std::ifstream file(checkpoint.path, std::ios::binary);
  std::string line(longest_header, '\0');
  file.getline(line.data(), longest_header);
  const Index start = file.gcount();
  Progress progress = parse_progress(checkpoint, line.substr(0, line.find('\0')));
  const Index stored = progress.vectors();
  const Index room = vectors.size() - std::ssize(progress.energies) - least_spare_vectors / 2;
  if (std::cmp_not_equal(std::filesystem::file_size(checkpoint.path),
                         start + stored * checkpoint.dimension * double_bytes) ||
      room < 1 || progress.kept.values.size() != progress.kept.couplings.size())
    refuse_checkpoint(checkpoint.path, "is cut short or damaged");
  for (std::vector<double>* list : {&progress.kept.values, &progress.kept.couplings})
    list->resize(std::min(std::ssize(*list), room));
  for (Index i = 0; i < progress.vectors(); ++i) {
    const Index in_file = i + 1 == progress.vectors() ? stored - 1 : i;
    file.seekg(start + (in_file * checkpoint.dimension + vectors.slice().begin) * double_bytes);
    if (!file.read(reinterpret_cast<char*>(vectors[i]), vectors.slice().size() * double_bytes))
      refuse_checkpoint(checkpoint.path, "cannot be read");
  }
  return progress;
}

}  // namespace

void Checkpoint::save(const Communicator& world, const Progress& progress, const Vectors& vectors) const {
  std::optional<AtomicFile> file;
  const Json described{{"format", checkpoint_format},
                       {"problem", problem},
                       {"dimension", dimension},
                       {"energies", progress.energies},
                       {"kept_values", progress.kept.values},
                       {"kept_couplings", progress.kept.couplings},
                       {"rounds", progress.rounds},
                       {"products", progress.products},
                       {"is_done", progress.is_done}};
  const std::string header = world.broadcast(described.dump() + '\n');
  world.on_root([&] {
    file.emplace(path).append(header);
    file->reserve(std::ssize(header) + progress.vectors() * dimension * double_bytes);
  });
  const std::string draft = world.broadcast(file ? file->draft().string() : "");
  world.agree([&] {
    FilePart part(draft);
    for (Index i = 0; i < progress.vectors(); ++i)
      part.write_at(std::ssize(header) + (i * dimension + vectors.slice().begin) * double_bytes,
                    std::as_bytes(std::span(vectors[i], vectors.slice().size())));
    part.flush();
  });
  world.agree([&] {
    if (file) file->commit();
  });
}

Progress Checkpoint::load(const Communicator& world, Vectors& vectors) const {
  std::error_code missing;
  const bool has_content = std::filesystem::file_size(path, missing) > 0 && !missing;
  if (world.first_rank_where(has_content) == world.size()) return {};
  Progress progress;
  world.agree([&] { progress = read_checkpoint(*this, vectors); });
  for (Index i = 0; i < progress.vectors(); ++i) {
    if (!(std::abs(vectors.dot(i, i) - 1) < 1e-9)) refuse_checkpoint(path, "is cut short or damaged");
  }
  return progress;
}

}  // namespace roofbeam::ci
