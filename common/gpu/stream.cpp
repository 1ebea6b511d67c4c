#include "common/gpu/stream.hpp"

namespace roofbeam::gpu {
namespace {

thread_local Index work_count = 0;

}  // namespace

void note_work() { ++work_count; }

Index noted_work() { return work_count; }

void LaunchGraph::run(CallableRef<> work) {
  if (!record_) {
    begin_recording();
    try {
      work();
    } catch (...) {
      end_recording();
      throw;
    }
    record_ = end_recording();
  }
  launch_record(record_.get());
}

}  // namespace roofbeam::gpu
