#include "miniapps/fft/options.hpp"

#include <nlohmann/json.hpp>

namespace roofbeam::fft {
namespace {

constexpr Index most_chunks = 1024;
constexpr Index longest_grid_side = Index{1} << 24;

PencilGrid parse_grid(const std::string& text) {
  const auto [rows, columns] = parse_integers<2>(text, 1, longest_grid_side);
  return {rows, columns};
}

}  // namespace

std::vector<Option> SolverOptions::options() {
  return {{"operator", "NAME", "spectral, or fd2 for the 7-point stencil [spectral]",
           choice_into(choices.op, poisson::operator_names)},
          {"grid", "PR,PC", "Ranks along x and y; PC = 1 gives slabs [chosen]",
           [this](const std::string& text) { choices.grid = parse_grid(text); }},
          {"transpose", "KIND", "pipelined or alltoall [pipelined]",
           choice_into(choices.transpose, transpose_names)},
          {"chunks", "N", "Parts of a pipelined transpose [chosen]",
           integer_into(choices.chunks, 1, most_chunks)},
          {"transforms", "KIND", "radix for the project's kernels, or fftw [radix]",
           choice_into(choices.transforms, transforms_names)},
          {"wisdom", "FILE", "Where FFTW's plans are kept, or none [in the user's cache]",
           [this](const std::string& text) { wisdom = {text == "none" ? "" : text}; }}};
}

Json SolverOptions::parameters(const Plan& plan) const {
  // `--grid` takes none that leaves out ranks.
  const Json grid = plan.grid().size() == plan.ranks() ? Json{plan.grid().rows, plan.grid().columns} : Json();
  return {{"operator", name_of(plan.op(), poisson::operator_names)},
          {"grid", grid},
          {"transpose", name_of(plan.transpose(), transpose_names)},
          {"chunks", plan.chunks()},
          {"transforms", name_of(choices.transforms, transforms_names)},
          {"wisdom", wisdom.is_cache ? Json("cache") : file_parameter(wisdom.path)}};
}

}  // namespace roofbeam::fft
