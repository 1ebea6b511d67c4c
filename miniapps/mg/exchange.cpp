#include "miniapps/mg/exchange.hpp"

#include <algorithm>

namespace roofbeam::mg {
namespace {

/// Calls `copy(x, y, z, count, offset)` for this worker's part of a box. Each call stands for `count`
/// contiguous values: the cells z, z + 2, ... of a row. All count from the box's corner, since a shift
/// around an odd ring swaps the halves of a row.
template <class Copy>
void for_each_run(const Shape& shape, Worker& worker, Copy copy) {
  const Range rows = worker.share({0, shape[0] * shape[1]});
  const Index first_count = ceil_div(shape[2], 2);
  for (Index row = rows.begin, x = row / shape[1], y = row % shape[1]; row < rows.end; ++row) {
    copy(x, y, 0, first_count, row * shape[2]);
    copy(x, y, 1, shape[2] - first_count, row * shape[2] + first_count);
    if (++y == shape[1]) {
      y = 0;
      ++x;
    }
  }
  worker.count({.bytes = 2 * double_bytes * rows.size() * shape[2]});
}

double* corner_plus(const Field& field, const Box& box, Index x, Index y, Index z) {
  return &field.at(box[0].begin + x, box[1].begin + y, box[2].begin + z);
}

/// Runs along z are often two or three values, for which a call of memmove costs more than the copy.
void copy_run(const double* from, Index count, double* to) {
  if (count > 4) {
    std::copy_n(from, count, to);
    return;
  }
  for (Index i = 0; i < 4; ++i) {
    if (i < count) to[i] = from[i];
  }
}

}  // namespace

Exchange::Exchange(const Team& team, const std::vector<Route>& routes, bool in_place) : team_(team) {
  Index sent = 0;
  Index received = 0;
  for (const Route& route : routes) {
    for (Parcel& parcel : parcels_from(route, team.position)) {
      if (parcel.peer == team.position) {
        std::ranges::copy_if(parcel.pieces, std::back_inserter(kept_),
                             [&](const Piece& piece) { return !in_place || piece.held != piece.wanted; });
      } else {
        sent += outgoing_.parcels.emplace_back(std::move(parcel)).values();
      }
    }
    for (Parcel& parcel : parcels_to(route, team.position)) {
      if (parcel.peer != team.position)
        received += incoming_.parcels.emplace_back(std::move(parcel)).values();
    }
  }
  for (const Piece& piece : kept_) kept_values_ += volume(piece.held);
  outgoing_.buffer = Array(sent);
  incoming_.buffer = Array(received);
}

template <class Copy>
void Exchange::copy_parcels(std::string_view region, const Messages& messages, Copy copy) const {
  if (messages.parcels.empty()) return;
  Region(team_.profiler, region, Activity::pack)
      .parallel(team_.threads_for(messages.buffer.size()), [&](Worker& worker) {
        double* packed = messages.buffer.data();
        for (const Parcel& parcel : messages.parcels) {
          for (const Piece& piece : parcel.pieces) {
            for_each_run(shape_of(piece.held), worker,
                         [&](Index x, Index y, Index z, Index count, Index offset) {
                           copy(piece, x, y, z, count, packed + offset);
                         });
            packed += volume(piece.held);
          }
        }
      });
}

void Exchange::run(const Field& from, const Field& to) {
  const bool communicates = !outgoing_.parcels.empty() || !incoming_.parcels.empty();
  if (!communicates && kept_.empty()) return;
  const Region whole(team_.profiler, "exchange");
  copy_parcels("pack", outgoing_,
               [&](const Piece& piece, Index x, Index y, Index z, Index count, double* packed) {
                 copy_run(corner_plus(from, piece.held, x, y, z), count, packed);
               });
  const auto for_each_message = [&](const Messages& messages, auto post) {
    Index offset = 0;
    for (const Parcel& parcel : messages.parcels) {
      post(messages.buffer.span().subspan(offset, parcel.values()), to_int(team_.plan.rank_at(parcel.peer)));
      offset += parcel.values();
    }
  };
  if (communicates) {
    const Region post(team_.profiler, "post", Activity::post);
    for_each_message(incoming_,
                     [&](std::span<double> data, int peer) { team_.world.receive(data, peer, requests_); });
    for_each_message(outgoing_,
                     [&](std::span<double> data, int peer) { team_.world.send(data, peer, requests_); });
  }
  if (!kept_.empty()) {
    Region(team_.profiler, "copy", Activity::pack)
        .parallel(team_.threads_for(kept_values_), [&](Worker& worker) {
          for (const Piece& piece : kept_) {
            for_each_run(shape_of(piece.held), worker,
                         [&](Index x, Index y, Index z, Index count, Index /*offset*/) {
                           copy_run(corner_plus(from, piece.held, x, y, z), count,
                                    corner_plus(to, piece.wanted, x, y, z));
                         });
          }
        });
  }
  if (communicates) {
    const Region wait(team_.profiler, "wait", Activity::wait);
    requests_.wait();
  }
  copy_parcels("unpack", incoming_,
               [&](const Piece& piece, Index x, Index y, Index z, Index count, const double* packed) {
                 copy_run(packed, count, corner_plus(to, piece.wanted, x, y, z));
               });
}

}  // namespace roofbeam::mg
