#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/combi/app/request.hpp"

namespace roofbeam::combi {

/// Solves the task as its set-up. The job is then one more combination, which changes nothing but rounding.
std::unique_ptr<Job> make_job(Request request, const Context& context);

}  // namespace roofbeam::combi
