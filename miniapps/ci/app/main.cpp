#include "common/app/run.hpp"
#include "miniapps/ci/app/app.hpp"

int main(int argc, char** argv) {
  roofbeam::ci::App app;
  return roofbeam::run_mini_app(app, argc, argv);
}
