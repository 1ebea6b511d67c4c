// The program behind `roofbeam fit`, `predict`, `plan`, `choose` and `project`, so that no formula exists in
// Python too.

#include <fmt/format.h>

#include <cstdio>

#include "analysis/gpu_models.hpp"
#include "analysis/predicting.hpp"
#include "analysis/printed.hpp"
#include "analysis/solver_choice.hpp"
#include "common/base/text.hpp"
#include "common/io/drafts.hpp"
#include "common/io/files.hpp"
#include "common/io/json_file.hpp"
#include "models/fitting/run_folder.hpp"
#include "models/fitting/study_fit.hpp"
#include "models/projection/projection.hpp"

namespace roofbeam {
namespace {

namespace fs = std::filesystem;

/// JSON has no string for a file name that is not UTF-8, so that comes as {"bytes": [...]}.
Json parse_request(std::string_view text) {
  const auto join_bytes = [](int /*depth*/, Json::parse_event_t event, Json& value) {
    if (event == Json::parse_event_t::object_end && value.contains("bytes")) {
      const auto bytes = value["bytes"].get<std::vector<unsigned char>>();
      value = std::string(bytes.begin(), bytes.end());
    }
    return true;
  };
  Json request = Json::parse(text, join_bytes, false);
  if (!request.is_object()) throw InputError("the request is not a JSON object");
  return request;
}

void require_inputs_spared(const Json& request, const fs::path& answer) {
  std::vector<fs::path> inputs;
  for (const char* key : {"machine", "machines", "record", "ladder"}) {
    for (const std::string file : request.value(key, Json())) inputs.emplace_back(file);
  }
  if (request.contains("folder")) {
    const fs::path folder = request["folder"].get<std::string>();
    for (const char* name : {"machine.json", "sweep.json", "study.toml", "runs"})
      inputs.push_back(folder / name);
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(folder / "runs", missing)) inputs.push_back(entry.path());
  }
  for (const fs::path& input : inputs) {
    if (same_file(answer, input) || same_file(fs::absolute(answer).parent_path(), input))
      throw InputError(
          fmt::format("'{}' would write over or into the input '{}'", answer.string(), input.string()));
  }
}

Json fit_folder(const Json& request) {
  const fs::path folder = request.at("folder").get<std::string>();
  const models::Machine machine = models::read_machine(folder / "machine.json");
  const std::vector<models::Run> runs = models::read_runs(folder / "runs", machine, models::printed_seconds);
  Json fit = models::fit_study(machine, runs);
  fit["solvers"] = models::describe_solvers(runs);
  if (machine.gpus) fit["gpu"] = models::describe_gpu_models(*machine.gpus, runs);
  return fit;
}

Json as_machine_file(const Json& request) {
  return models::describe(models::read_machine(request.at("machine").get<std::string>()));
}

}  // namespace
}  // namespace roofbeam

int main(int argc, char** argv) try {
  using namespace roofbeam;
  const std::map<std::string, Json (*)(const Json&)> commands{{"fit", fit_folder},
                                                              {"predict", models::predict},
                                                              {"predict-each", models::predict_each},
                                                              {"forecast", models::forecast},
                                                              {"machine", as_machine_file},
                                                              {"size", models::size_solvers},
                                                              {"project", models::project}};
  if (argc != 4 || !commands.contains(argv[1]))
    throw InputError(
        "usage: roofbeam-model fit|predict|predict-each|forecast|machine|size|project REQUEST FILE");
  remove_drafts_on_signals();
  const Json request = parse_request(argv[2]);
  require_writable(argv[3], 0);
  require_inputs_spared(request, argv[3]);
  write_json(argv[3], commands.at(argv[1])(request));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "roofbeam-model: %s\n", roofbeam::printable(error.what()).c_str());
  return dynamic_cast<const roofbeam::InputError*>(&error) != nullptr ? roofbeam::exit_bad_input
                                                                      : roofbeam::exit_failed;
}
