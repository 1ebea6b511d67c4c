#include "models/whole/outside_job.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "common/base/region_path.hpp"
#include "common/base/text.hpp"

namespace roofbeam::models {
namespace {

double& of_part(PartSeconds& parts, RunPart part) { return parts.at(static_cast<std::size_t>(part)); }

OutsideRegion price_outside_region(const Json& described, const Machine& machine, const Layout& layout) {
  const RegionModel model = parse_region_model(described.at("path"), described.at("modelled"));
  OutsideRegion region{.path = model.path,
                       .fitted_as = model.fitted_name(),
                       .part = parse_choice<RunPart>(described.at("part").get<std::string>(), run_part_names),
                       .jobs = described.at("jobs"),
                       .iterates = described.at("iterates")};
  if (region.jobs < 0) throw InputError("the modelled work of " + model.path + " is negative");
  if (region.jobs == 0) region.demands = price(model, machine, layout);
  return region;
}

double measured_seconds(const Json& record, const std::string& path) {
  if (!record.contains("outside_job")) return 0;
  for (const Json& region : record["outside_job"]) {
    if (region.at("path") == path) return region.at("seconds").at("median");
  }
  return 0;
}

double mean_repeat_of(const Json& record) {
  const Json& seconds = record.at("job").at("seconds");
  std::vector<double> samples = seconds.at("samples");
  if (samples.size() < 2) return 1;
  if (record.at("parameters").value("warmup", 0.0) == 0) samples.erase(samples.begin());
  return std::accumulate(samples.begin(), samples.end(), 0.0) / real(std::ssize(samples)) /
         seconds.at("median").get<double>();
}

double reading_in_job(const Json& record) {
  double seconds = 0;
  for (const Json& region : record.at("regions")) {
    if (is_reading(region.at("path").get<std::string>()))
      seconds += region.at("seconds").at("median").get<double>();
  }
  return seconds;
}

WholeTimes whole_times(const Json& record, const OutsideJob& outside) {
  const Json& whole = record.at("whole");
  const double job = record.at("job").at("seconds").at("median");
  WholeTimes times{.seconds = whole.at("seconds")};
  for (std::size_t part = 0; part < times.rest.size(); ++part)
    times.rest[part] = whole.at("parts").at(run_part_names[part]);
  if (std::min(job, times.seconds) <= 0 || std::ranges::min(times.rest) < 0)
    throw InputError("its time is not positive");
  times.start = outside.is_annotated ? std::max(0.0, times.seconds - job - outside.set_up_seconds)
                                     : whole.value("start_seconds", 0.0);
  double& set_up = of_part(times.rest, RunPart::set_up);
  set_up = std::max(0.0, set_up - times.start - outside.set_up_seconds);
  if (outside.is_annotated) {
    const double sum = std::accumulate(times.rest.begin(), times.rest.end(), 0.0);
    for (std::size_t part = 0; sum > 0 && part < times.rest.size(); ++part)
      times.job_shares[part] = std::exchange(times.rest[part], 0) / sum;
    return times;
  }
  times.mean_repeat = mean_repeat_of(record);
  const double reading = std::min(1.0, reading_in_job(record) / job);
  of_part(times.job_shares, RunPart::reading) = reading;
  of_part(times.job_shares, RunPart::solving) = 1 - reading;
  for (std::size_t part = 0; part < times.rest.size(); ++part)
    times.rest[part] -= times.job_shares[part] * outside.repeats * times.mean_repeat * job;
  for (const OutsideRegion& region : outside.regions) of_part(times.rest, region.part) -= region.seconds;
  return times;
}

}  // namespace

OutsideJob price_outside_job(const Json& record, const Machine& machine, const Layout& layout) {
  OutsideJob outside{.is_annotated = !record.value("/about/has_formulas"_json_pointer, true)};
  if (const Json& parameters = record.at("parameters"); !outside.is_annotated)
    outside.repeats = parameters.value("repeat", 1.0) + parameters.value("warmup", 0.0);
  outside.set_up_seconds = record.value("/layout/set_up_seconds"_json_pointer, 0.0);
  if (record.contains("outside_job_model")) {
    const Json& model = record["outside_job_model"];
    outside.read_bytes = model.at("read_bytes");
    outside.written_bytes = model.at("written_bytes");
    if (model.contains("iterations"))
      outside.iterations = {model["iterations"].at("assumed"), model["iterations"].at("made")};
    for (const Json& described : model.at("regions")) {
      OutsideRegion& region = outside.regions.emplace_back(price_outside_region(described, machine, layout));
      region.seconds = measured_seconds(record, region.path);
    }
  }
  if (record.contains("whole")) outside.times = whole_times(record, outside);
  return outside;
}

}  // namespace roofbeam::models
