#include "miniapps/ci/model/whole_run.hpp"

#include <fmt/format.h>

#include "common/base/repeated_work.hpp"
#include "miniapps/ci/model/expected_course.hpp"
#include "miniapps/ci/model/search.hpp"
#include "miniapps/ci/model/set_up.hpp"

namespace roofbeam::ci {
namespace {

using models::RunPart;

Index products_in_rounds(std::span<const SearchCourse> courses) {
  Index products = 0;
  for (const SearchCourse& course : courses) {
    for (const SearchCycle& cycle : course.cycles) products += cycle.products;
  }
  return products;
}

std::vector<models::OutsideModel> model_outside(const Plan& plan, std::span<const SearchCourse> courses) {
  std::vector<models::OutsideModel> outside = model_search(plan, courses);
  const auto add = [&](RunPart part, const char* path, models::RegionModel region) {
    region.path = path;
    outside.push_back({part, std::move(region)});
  };
  // The first parity's product makes way for the other's, and is then made again.
  const auto of_each_product = [&](models::RegionModel (*model_of)(const Plan&)) {
    models::RegionModel model = model_of(plan);
    if (!plan.other_parity) return model;
    model = models::repeated(model, 2);
    models::append(model, model_of(*plan.other_parity));
    model.calls = 3;
    return model;
  };
  add(RunPart::set_up, "set_up/tasks", of_each_product(model_tasks));
  add(RunPart::set_up, "set_up/operators", of_each_product(model_hamiltonian));
  add(RunPart::checking, "verify", model_check(plan));
  if (!plan.other_parity) return outside;
  add(RunPart::checking, "set_up/check/rows", model_check(*plan.other_parity));
  outside.back().region.fitted_as = "verify";
  outside.push_back({RunPart::checking, {.path = "set_up/check/product"}, 1});
  return outside;
}

}  // namespace

void foresee_whole_run(const Plan& plan, Forecast& forecast) {
  std::vector<SearchCourse> courses;
  if (plan.choices.states > 0) courses.push_back(expected_course(plan));
  if (plan.other_parity) courses.push_back(expected_course(*plan.other_parity));
  const Index products = products_in_rounds(courses);
  forecast.outside = model_outside(plan, courses);
  forecast.iterations = {products, products};
  if (courses.empty()) return;
  forecast.assumptions.push_back(
      fmt::format("The search starts afresh, and meets no degenerate or spurious levels. A typical one of "
                  "this size takes {} products{}.",
                  products, plan.other_parity ? " over both parities" : ""));
  if (!plan.choices.checkpoint.empty())
    forecast.assumptions.emplace_back("The search is saved only at its end.");
}

void revise_whole_run(const Plan& plan, const Spectrum& spectrum, Forecast& forecast) {
  forecast.outside = model_outside(plan, spectrum.courses);
  forecast.iterations.made = products_in_rounds(spectrum.courses);
  // The rest of a search says nothing of how long a whole one is.
  if (spectrum.resumed_after > 0) forecast.iterations.assumed = 0;
}

}  // namespace roofbeam::ci
