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
  About about() const override {
    return {.title = "Shell model",
            .job = "one product",
            .sizes = {"protons", "neutrons"},
            .size_texts = {"{protons} protons, {neutrons} neutrons, to {max-excitation} excitations",
                           "{protons} protons, {neutrons} neutrons"},
            .reads = {"interaction", "orbits"},
            .writes = {"checkpoint"},
            .rank_options = {"fragments"},
            .tuned = {"fragments"},
            .implied = {"twice-m", "parity", "weights", "lawson"},
            .incidental = {"states", "memory", "checkpoint-seconds"}};
  }
  std::vector<Option> options() override { return options_.options(); }
  bool runs_on_gpus() const override { return true; }
  Forecast plan(const Resources& resources) override;
  Forecast plan_together(const Resources& resources, const Communicator& world) override;
  std::unique_ptr<Job> prepare(const Context& context) override;

 private:
  std::pair<Problem, Choices> read_request(bool is_dry_run);
  Forecast forecast() const;

  SolverOptions options_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace roofbeam::ci
