#include "common/app/run.hpp"
#include "miniapps/mg/app/app.hpp"

int main(int argc, char** argv) {
  roofbeam::mg::App app;
  return roofbeam::run_mini_app(app, argc, argv);
}
