#include "miniapps/mg/aggregates/cpu/operations.hpp"

#include "miniapps/mg/aggregates/cpu/tasks.hpp"

namespace roofbeam::mg::aggregates::cpu {

namespace {

template <class Value, class Move>
Yield move_values(const Crew& crew, std::span<const NodeIndex> places, const Move& move) {
  crew.share(std::ssize(places), [&](Worker& worker) {
    const Range mine = worker.share({0, std::ssize(places)});
    for (Index i = mine.begin; i < mine.end; ++i) move(i, places[i]);
    worker.count({.bytes = mine.size() * Index{2 * sizeof(Value) + sizeof(NodeIndex)}});
  });
  return {};
}

template <class Value>
Yield perform(const Crew& crew, const task::Pack<Value>& task) {
  return move_values<Value>(crew, task.places, [&](Index i, Index place) { task.to[i] = task.from[place]; });
}

template <class Value>
Yield perform(const Crew& crew, const task::Unpack<Value>& task) {
  return move_values<Value>(crew, task.places, [&](Index i, Index place) { task.to[place] = task.from[i]; });
}

class ThreadedTasks : public Operations {
 public:
  ThreadedTasks(const Kernels& kernels, const MemorySpace& memory) : kernels_(kernels), memory_(memory) {}

  const MemorySpace& memory() const override { return memory_; }
  Yield run(const Region& region, const LevelTask& task) override {
    const Crew crew{region, kernels_, yields_};
    return std::visit([&](const auto& each) { return perform(crew, each); }, task);
  }

 private:
  Kernels kernels_;
  const MemorySpace& memory_;
  YieldTree yields_;
};

}  // namespace

Backend backend(const Kernels& kernels, const MemorySpace& memory) {
  return [kernels, &memory] { return std::make_unique<ThreadedTasks>(kernels, memory); };
}

}  // namespace roofbeam::mg::aggregates::cpu
