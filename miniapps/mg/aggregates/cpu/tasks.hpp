#pragma once

// How the CPU runs each task.

#include "miniapps/mg/aggregates/cpu/crew.hpp"

namespace roofbeam::mg::aggregates::cpu {

// cell_tasks.cpp
Yield perform(const Crew& crew, const task::FindRange& task);
Yield perform(const Crew& crew, const task::TakeField& task);
Yield perform(const Crew& crew, const task::TakeCoefficient& task);
Yield perform(const Crew& crew, const task::SumSolution& task);
Yield perform(const Crew& crew, const task::GiveSolution& task);
Yield perform(const Crew& crew, const task::StartFromZero& task);
Yield perform(const Crew& crew, const task::RefreshResidual& task);
Yield perform(const Crew& crew, const task::CheckResidual& task);
Yield perform(const Crew& crew, const task::MakeLinks& task);

// grid_passes.cpp
Yield perform(const Crew& crew, const task::RunStage& task);
Yield perform(const Crew& crew, const task::Advance& task);

// graph_tasks.cpp
Yield perform(const Crew& crew, const task::SweepForward& task);
Yield perform(const Crew& crew, const task::FindLeft& task);
Yield perform(const Crew& crew, const task::SumChildren& task);
Yield perform(const Crew& crew, const task::AddParents& task);
Yield perform(const Crew& crew, const task::SweepBackward& task);
Yield perform(const Crew& crew, const task::Multiply& task);
Yield perform(const Crew& crew, const task::MeasureSecond& task);
Yield perform(const Crew& crew, const task::Blend& task);
Yield perform(const Crew& crew, const task::SolveLast& task);

// labelling.cpp, contraction.cpp, slicing.cpp and connecting.cpp
Yield perform(const Crew& crew, const task::Aggregate& task);
Yield perform(const Crew& crew, const task::Contract& task);
Yield perform(const Crew& crew, const task::Slice& task);
Yield perform(const Crew& crew, const task::Connect& task);

/// Calls `visit(the first cell, its place)` for each row of a box.
template <class Visit>
void for_each_row(const CellLayout& layout, const Box& box, const Visit& visit) {
  for (Index x = box[0].begin; x < box[0].end; ++x) {
    for (Index y = box[1].begin; y < box[1].end; ++y) {
      const Shape first{x, y, box[2].begin};
      visit(first, layout.place(first));
    }
  }
}

}  // namespace roofbeam::mg::aggregates::cpu
