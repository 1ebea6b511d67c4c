#include "models/fitting/run_folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "common/base/errors.hpp"
#include "common/io/json_file.hpp"
#include "models/fitting/app_model.hpp"
#include "models/laws/program_laws.hpp"

namespace roofbeam::models {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) {
    if (!entry.path().filename().string().starts_with('.')) files.push_back(entry.path());
  }
  if (files.empty())
    throw InputError(fmt::format("'{}' holds no records; run roofbeam sweep first", folder.string()));
  std::ranges::sort(files);
  return files;
}

/// What is wrong with the records that `step` reads, if anything is.
std::string fault_in(const std::function<void()>& step) try {
  step();
  return {};
} catch (const InputError& error) {
  return error.what();
} catch (const Json::exception& error) {
  const std::string_view text = error.what();  // The library's own tag comes first.
  return fmt::format("it is not a complete record: {}", text.substr(text.find(' ') + 1));
}

Json read_record(const fs::path& file) {
  if (file.extension() != ".json") throw InputError("its name does not end in .json");
  Json record = read_json(file);
  if (record.at("kind") == "modelled") throw InputError("it is a dry run");
  return record;
}

bool has_formulas(const Json& record) { return record.value("/about/has_formulas"_json_pointer, true); }

std::string reason_to_exclude(const Json& record, const Machine& machine) {
  const Json& environment = record.at("environment");
  if (record.at("kind") != "imported") {
    if (!record.at("verification").at("passed").get<bool>()) return "its result failed verification";
    if (environment.at("shares_cores").get<bool>()) return "its ranks or threads shared a core";
    if (environment.at("mixed_cpus").get<bool>()) return "its nodes had different CPUs";
    if (environment.value("device", "") == "cuda-emulated") return "its GPU was emulated";
    if (environment.value("/gpu/shared_by_ranks"_json_pointer, 1) > 1) return "its ranks shared a GPU";
    if (const std::string gpu = environment.value("/gpu/model"_json_pointer, "");
        !gpu.empty() && gpu != machine.required_gpus().model)
      return fmt::format("it ran on {}, and the machine file has {}", gpu, machine.required_gpus().model);
  }
  if (const std::string cpu = environment.at("cpu"); cpu != machine.cpu) {
    return fmt::format("it ran on {}, and the machine file is of {}", cpu, machine.cpu);
  }
  return {};
}

Run parse_run(const Json& record, const Machine& machine, PrintedModel printed) {
  const Json& environment = record.at("environment");
  Run run = price_run(record, machine,
                      {record.at("ranks"), record.at("threads"), environment.at("ranks_per_node")});
  const Json& seconds = record.at("job").at("seconds");
  run.seconds = seconds.at("median");
  if (run.seconds <= 0) throw InputError("its time is not positive");
  run.noise = (seconds.at("interval").at(1).get<double>() - seconds["interval"].at(0).get<double>()) / 2 /
              run.seconds;
  run.excluded = reason_to_exclude(record, machine);
  if (run.is_imported) {
    // The build is that of the dry run, which took no part in the times.
    run.build = {{"commit", "imported"}};
    run.cycles = run.assumed_cycles;
    return as_one_region(std::move(run));
  }
  run.build["mpi"] = environment.at("mpi");
  run.disturbance = record.value("/disturbance/reason"_json_pointer, "");
  run.remark = record.value("/disturbance/remark"_json_pointer, "");
  const Json& result = record.at("result");
  if (result.contains("cycles")) run.cycles = result["cycles"];
  if (result.contains("error") && result["error"].is_number()) run.error = result["error"].get<double>();
  if (printed != nullptr) run.printed = printed(record, run, machine);
  return run;
}

/// A program's records, by their places among the runs. Each needs the laws of all.
void parse_by_laws(std::map<std::size_t, Json>& records, const Machine& machine, std::vector<Run>& runs) {
  std::vector<Json*> all;
  all.reserve(records.size());
  for (auto& [place, record] : records) all.push_back(&record);
  Json laws;
  const std::string of_all = fault_in([&] { laws = add_models(all); });
  for (const auto& each : records) {
    Run& run = runs[each.first];
    const std::string fault =
        of_all.empty() ? fault_in([&] { run = parse_run(each.second, machine, nullptr); }) : of_all;
    if (!fault.empty()) run.excluded = fault;
    run.laws = laws;
  }
}

/// Whether the run shows the cost of messages, of the network or of threads, and none of the others does.
bool shows_what_none_does(const Run& run, const Runs& others) {
  const auto counts_of = [](const Run* each) {
    return std::array{each->layout.ranks, each->layout.nodes(), each->layout.threads};
  };
  for (std::size_t kind = 0; kind < 3; ++kind) {
    const auto has_several = [&](const Run* each) { return counts_of(each).at(kind) > 1; };
    if (has_several(&run) && std::ranges::none_of(others, has_several)) return true;
  }
  return false;
}

/// On a machine that is never quiet, a flagged model serves better than none.
void leave_out_disturbed(std::vector<Run>& runs) {
  std::set<std::string> apps;
  for (const Run& run : runs) apps.insert(run.app);
  for (const std::string& app : apps) {
    Runs quiet = usable_runs_of(app, runs);
    if (!obstacle_to_fitting(quiet).empty()) continue;  // A mix of builds must not hide behind noise.
    const std::size_t disturbed =
        std::erase_if(quiet, [](const Run* run) { return !run->disturbance.empty(); });
    if (disturbed > quiet.size() || !obstacle_to_fitting(quiet).empty()) continue;
    for (Run& run : runs) {
      if (run.app == app && run.excluded.empty() && !run.disturbance.empty() &&
          !shows_what_none_does(run, quiet))
        run.excluded = "it was disturbed: " + run.disturbance;
    }
  }
}

}  // namespace

std::vector<Run> read_runs(const fs::path& folder, const Machine& machine, PrintedModel printed) {
  const std::vector<fs::path> files = files_in(folder);
  std::vector<Run> runs(files.size());
  std::map<std::string, std::map<std::size_t, Json>> without_formulas;
  for (std::size_t place = 0; place < files.size(); ++place) {
    const std::string fault = fault_in([&] {
      Json record = read_record(files[place]);
      if (has_formulas(record)) {
        runs[place] = parse_run(record, machine, printed);
      } else {
        const std::string app = record.at("app");
        without_formulas[app][place] = std::move(record);
      }
    });
    if (!fault.empty()) runs[place].excluded = fault;
  }
  for (auto& [app, records] : without_formulas) parse_by_laws(records, machine, runs);
  for (std::size_t place = 0; place < files.size(); ++place) runs[place].file = files[place].filename();
  leave_out_disturbed(runs);
  return runs;
}

std::vector<Json> read_records_of(const fs::path& folder, const std::string& program) {
  std::vector<Json> by_file;
  std::vector<Json> by_app;
  std::set<std::string> known;
  for (const fs::path& file : files_in(folder)) {
    fault_in([&] {  // The fit names such files.
      Json record = read_record(file);
      const std::string name =
          record.value("/environment/program"_json_pointer, record.at("app").get<std::string>());
      known.insert(name);
      if (has_formulas(record) || (name != program && record["app"] != program)) return;
      (name == program ? by_file : by_app).push_back(std::move(record));
    });
  }
  if (by_file.empty() && by_app.empty()) {
    throw InputError(fmt::format("'{}' holds no run of {}{}{}", folder.string(), program,
                                 known.empty() ? "" : ", only of ", fmt::join(known, ", ")));
  }
  return by_file.empty() ? by_app : by_file;
}

}  // namespace roofbeam::models
