#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/ci/options.hpp"

namespace roofbeam::ci {

class App : public MiniApp {
 public:
  std::string name() const override { return "ci"; }
  std::string description() const override {
    return "Finds the lowest states of a nucleus in the shell model, rebuilding the matrix in every product.";
  }
  std::vector<Option> options() override { return options_.options(); }
  Forecast plan(const Resources& resources) override;
  std::unique_ptr<Job> prepare(const Context& context) override;

 private:
  SolverOptions options_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace roofbeam::ci
