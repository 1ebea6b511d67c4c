#include "common/app/run.hpp"
#include "miniapps/fft/app/app.hpp"

int main(int argc, char** argv) {
  roofbeam::fft::App app;
  return roofbeam::run_mini_app(app, argc, argv);
}
