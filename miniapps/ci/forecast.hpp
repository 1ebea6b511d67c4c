#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/ci/request.hpp"

namespace roofbeam::ci {

struct Plan {
  /// Throws InputError.
  Plan(Request asked, const Resources& resources);

  Request request;
  Structure structure;
  Teams teams;
  models::ShellModelSetup model;
  double budget_gigabytes;
  Index vectors = 2;
  Index array_bytes = 0;  ///< On the largest rank.
};

/// All but the parameters that the request has.
Forecast make_forecast(const Plan& plan, int threads);

}  // namespace roofbeam::ci
