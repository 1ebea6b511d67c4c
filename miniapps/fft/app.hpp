#pragma once

#include "common/app/mini_app.hpp"
#include "common/poisson/field_options.hpp"
#include "miniapps/fft/plan.hpp"
#include "miniapps/fft/wisdom.hpp"

namespace roofbeam::fft {

/// The model of a plan's regions.
std::vector<models::RegionModel> model_regions(const Plan& plan);

class App : public MiniApp {
 public:
  std::string name() const override { return "fft"; }
  std::string description() const override {
    return "Solves -Laplace(u) = f on a box by FFT, in pencils over MPI ranks.";
  }
  std::vector<Option> options() override;
  Forecast plan(const Resources& resources) override;
  std::unique_ptr<Job> prepare(const Context& context) override;

 private:
  poisson::FieldOptions field_{poisson::Boundary::periodic};
  Choices choices_;
  WisdomFile wisdom_;
};

}  // namespace roofbeam::fft
