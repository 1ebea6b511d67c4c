#include "common/app/run.hpp"
#include "miniapps/combi/app/app.hpp"

int main(int argc, char** argv) {
  roofbeam::combi::App app;
  return roofbeam::run_mini_app(app, argc, argv);
}
