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
  std::vector<Option> options() override { return request_.options(); }
  Forecast plan(const Resources& resources) override;
  std::unique_ptr<Job> prepare(const Context& context) override;

 private:
  Request request_;
};

}  // namespace roofbeam::fft
