#pragma once

// The five solvers. solver.hpp says what they have in common.

#include "roofbeam/combination.hpp"
#include "roofbeam/fmm.hpp"
#include "roofbeam/poisson.hpp"
#include "roofbeam/shell_model.hpp"
