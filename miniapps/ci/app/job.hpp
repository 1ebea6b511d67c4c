#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/ci/plan/plan.hpp"

namespace roofbeam::ci {

/// Finds the spectrum, of both parities if the plan has them. The job is then one product, of the first.
/// `plan` must outlive it.
std::unique_ptr<Job> make_job(const Plan& plan, const Context& context);

}  // namespace roofbeam::ci
