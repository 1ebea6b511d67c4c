// The program behind `roofbeam fit`, `report` and `project`, so that no formula exists in Python too.

#include <cstdio>

#include <nlohmann/json.hpp>

#include "common/base/text.hpp"
#include "common/io/json_file.hpp"
#include "models/fitting/study_fit.hpp"
#include "models/projection/projection.hpp"

int main(int argc, char** argv) try {
  using namespace roofbeam;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 3 && arguments[0] == "project") {
    write_json(arguments[2], models::project(Json::parse(arguments[1])));
    return 0;
  }
  if (arguments.size() != 2 || arguments[0] != "fit")
    throw InputError("usage: roofbeam-model fit DIR | project REQUEST FILE");
  const std::filesystem::path folder = arguments[1];
  const models::Machine machine = models::read_machine(folder / "machine.json");
  write_json(folder / "fit.json", models::fit_study(machine, models::read_runs(folder / "runs", machine)));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "roofbeam-model: %s\n", roofbeam::printable(error.what()).c_str());
  return dynamic_cast<const roofbeam::InputError*>(&error) != nullptr ? roofbeam::exit_bad_input
                                                                      : roofbeam::exit_failed;
}
