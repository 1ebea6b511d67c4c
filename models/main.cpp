// The program behind `roofbeam fit`, `predict`, `choose` and `project`, so that no formula exists in Python
// too.

#include <cstdio>

#include "common/base/text.hpp"
#include "common/io/json_file.hpp"
#include "models/fitting/prediction.hpp"
#include "models/fitting/solver_choice.hpp"
#include "models/fitting/study_fit.hpp"
#include "models/projection/projection.hpp"

int main(int argc, char** argv) try {
  using namespace roofbeam;
  const std::map<std::string, Json (*)(const Json&)> commands{{"fit", models::fit_folder},
                                                              {"predict", models::predict},
                                                              {"size", models::size_solvers},
                                                              {"project", models::project}};
  if (argc != 4 || !commands.contains(argv[1]))
    throw InputError("usage: roofbeam-model fit|predict|size|project REQUEST FILE");
  write_json(argv[3], commands.at(argv[1])(Json::parse(argv[2])));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "roofbeam-model: %s\n", roofbeam::printable(error.what()).c_str());
  return dynamic_cast<const roofbeam::InputError*>(&error) != nullptr ? roofbeam::exit_bad_input
                                                                      : roofbeam::exit_failed;
}
