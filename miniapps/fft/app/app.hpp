#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/fft/app/request.hpp"

namespace roofbeam::fft {

class App : public MiniApp {
 public:
  std::string name() const override { return "fft"; }
  std::string description() const override {
    return "Solves -Laplace(u) = f on a box by FFT, in pencils over MPI ranks.";
  }
  About about() const override {
    return {.title = "FFT Poisson solver",
            .sizes = {"size"},
            .size_texts = {"{size}"},
            .grows = "size",
            .grid_dimensions = 2,
            .reads = {"rhs"},
            .writes = {"output", "wisdom"},
            .rank_options = {"grid"},
            .tuned = {"grid", "chunks"},
            .implied = {"length"},
            .published_model = "fft"};
  }
  std::vector<Option> options() override { return request_.options(); }
  bool runs_on_gpus() const override { return true; }
  Forecast plan(const Resources& resources) override;
  std::unique_ptr<Job> prepare(const Context& context) override;

 private:
  Request request_;
};

}  // namespace roofbeam::fft
