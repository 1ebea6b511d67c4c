#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/combi/app/request.hpp"

namespace roofbeam::combi {

class App : public MiniApp {
 public:
  std::string name() const override { return "combi"; }
  std::string description() const override {
    return "Combines solutions on coarse grids into one on a sparse grid, with unequal process groups.";
  }
  std::vector<Option> options() override { return options_.options(); }
  Forecast plan(const Resources& resources) override;
  std::unique_ptr<Job> prepare(const Context& context) override;

 private:
  RequestOptions options_;
};

}  // namespace roofbeam::combi
