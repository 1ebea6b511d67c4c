#include "miniapps/fmm/app/forecast.hpp"

#include "common/io/npy_field.hpp"
#include "miniapps/fmm/model/forecast.hpp"
#include "miniapps/fmm/model/survey.hpp"

namespace roofbeam::fmm {
namespace {

constexpr Index most_surveyed = 2'000'000;

/// Each further level multiplies the points in a volume by 8, and on a surface by 4, and leaves leaves as
/// full.
Census surveyed_census(const Request& request, const Plan& plan, Distribution distribution, Index ranks) {
  const Index growth = distribution == Distribution::sphere ? 4 : 8;
  Index scale = 1;
  while (request.likely_sources() / scale > most_surveyed) scale *= growth;
  const Index count = request.likely_sources() / scale;
  const std::vector<double> rows = built_in_particles(distribution, plan.period.value_or(1), {0, count});
  Census census = survey({rows.data(), count, 4}, plan).scaled(static_cast<double>(scale));
  census.sources = census.targets = static_cast<double>(request.likely_sources());
  census.idle_ranks = std::max(0.0, real(ranks) - census.leaves);
  return census;
}

bool is_surveyed(const Request& request) {
  return request.is_mutual() && request.distribution.value_or(Distribution::cube) != Distribution::cube;
}

std::vector<std::string> assumptions_of(const Request& request) {
  std::vector<std::string> assumptions;
  if (is_surveyed(request)) {
    assumptions.push_back("The tree is that of at most " + std::to_string(most_surveyed) +
                          " such particles, scaled up.");
  } else {
    assumptions.emplace_back("The points are spread evenly through a cube.");
  }
  if (!request.solver.choices.order)
    assumptions.emplace_back("The order needs no raising to meet the tolerance.");
  return assumptions;
}

void describe_file(const std::optional<RowFile>& file, const std::string& role, Json& layout) {
  if (!file) return;
  layout[role + "_format"] = file->format();
  if (!file->columns().names.empty()) layout[role + "_names"] = file->columns().by_name();
}

}  // namespace

bool fills_a_cube(const Request& request) {
  return request.input.empty() && request.is_mutual() && !is_surveyed(request);
}

Census expected_census(const Request& request, const Plan& plan, const Resources& resources) {
  if (resources.dry_run && is_surveyed(request))
    return surveyed_census(request, plan, request.distribution.value_or(Distribution::cube), resources.ranks);
  return even_census(plan, request.likely_sources(), request.likely_targets(), resources.ranks);
}

Forecast make_forecast(const Request& request, const Plan& plan, const Census& census,
                       const Resources& resources) {
  Forecast forecast = make_forecast(plan, census, resources);
  forecast.parameters = request.parameters(forecast.parameters);
  describe_file(request.source_file, "input", forecast.layout);
  describe_file(request.target_file, "target", forecast.layout);
  forecast.assumptions = assumptions_of(request);
  forecast.inputs = {{"input", request.input}, {"targets", request.targets}, {"rhs", request.rhs}};
  forecast.outputs = {{"output", request.output, npy_file_bytes({forecast.unknowns, request.size ? 1 : 4})}};
  return forecast;
}

}  // namespace roofbeam::fmm
