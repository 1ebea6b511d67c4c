#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/fmm/app/request.hpp"

namespace roofbeam::fmm {

class App : public MiniApp {
 public:
  std::string name() const override { return "fmm"; }
  std::string description() const override {
    return "Sums the potential q/r of charges, and its gradient, by the fast multipole method.";
  }
  About about() const override {
    return {.title = "Fast multipole method",
            .job = "one evaluation",
            .sizes = {"size", "particles"},
            .size_texts = {"{size}³", "{particles} particles"},
            .grows = "particles",
            .reads = {"rhs", "input", "targets"},
            .writes = {"output"},
            .tuned = {"order", "leaf-size", "precision"},
            .implied = {"length", "columns", "target-columns"},
            .published_model = "fmm"};
  }
  std::vector<Option> options() override { return request_.options(); }
  bool runs_on_gpus() const override { return true; }
  Forecast plan(const Resources& resources) override;
  std::unique_ptr<Job> prepare(const Context& context) override;

 private:
  Request request_;
};

}  // namespace roofbeam::fmm
