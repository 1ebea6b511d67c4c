#include "common/app/run.hpp"
#include "miniapps/fmm/app/app.hpp"

int main(int argc, char** argv) {
  roofbeam::fmm::App app;
  return roofbeam::run_mini_app(app, argc, argv);
}
