#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/mg/app/request.hpp"

namespace roofbeam::mg {

class App : public MiniApp {
 public:
  std::string name() const override { return "mg"; }
  std::string description() const override {
    return "Solves -div(k grad u) = f on a box by geometric multigrid.";
  }
  About about() const override {
    return {.title = "Geometric multigrid",
            .sizes = {"size"},
            .size_texts = {"{size}"},
            .grows = "size",
            .grid_dimensions = 3,
            .reads = {"rhs", "coefficient"},
            .writes = {"output"},
            .rank_options = {"grid"},
            .tuned = {"grid", "omega", "precision", "coarsening"},
            .implied = {"length"},
            .published_model = "mg"};
  }
  std::vector<Option> options() override { return request_.options(); }
  bool runs_on_gpus() const override { return true; }
  Forecast plan(const Resources& resources) override;
  std::unique_ptr<Job> prepare(const Context& context) override;

 private:
  Request request_;
};

}  // namespace roofbeam::mg
