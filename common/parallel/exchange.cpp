#include "common/parallel/exchange.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace roofbeam {

void Exchange::add(std::vector<Message>& list, std::span<const std::byte> bytes, Index peer) const {
  if (bytes.empty()) return;
  // MPI would take some negative numbers for "any rank" or "no rank".
  if (peer < 0 || peer >= ranks_->size())
    throw std::invalid_argument(fmt::format("there is no rank {} among {}", peer, ranks_->size()));
  list.push_back({{const_cast<std::byte*>(bytes.data()), bytes.size()}, to_int(peer)});  // Sends only read.
}

void Exchange::clear() {
  sends_.clear();
  receives_.clear();
}

void Exchange::copy_own_messages() const {
  const int me = ranks_->rank();
  auto to = std::ranges::find(receives_, me, &Message::peer);
  for (const Message& from : sends_) {
    if (from.peer != me) continue;
    if (to == receives_.end() || to->bytes.size() != from.bytes.size())
      throw std::logic_error("a rank's message to itself has no receive of its size");
    space_->copy(from.bytes.data(), to->bytes.data(), std::ssize(from.bytes));
    to = std::ranges::find(to + 1, receives_.end(), me, &Message::peer);
  }
}

void Exchange::choose_posted_memory() {
  Index bytes = 0;
  for (auto* list : {&sends_, &receives_}) {
    for (Message& message : *list) {
      message.posted = message.bytes.data();
      if (message.peer != ranks_->rank()) bytes += std::ssize(message.bytes);
    }
  }
  if (space_->is_open_to_mpi()) return;
  std::byte* next = on_host_.hold(bytes);
  for (auto* list : {&sends_, &receives_}) {
    for (Message& message : *list) {
      if (message.peer != ranks_->rank()) message.posted = std::exchange(next, next + message.bytes.size());
    }
  }
}

void Exchange::start() {
  choose_posted_memory();
  for (const auto& [bytes, peer, posted] : receives_) {
    if (peer != ranks_->rank()) ranks_->receive(std::span(posted, bytes.size()), peer, received_);
  }
  is_receiving_ = true;
  for (const auto& [bytes, peer, posted] : sends_) {
    if (peer == ranks_->rank()) continue;
    if (posted != bytes.data()) space_->copy(bytes.data(), posted, std::ssize(bytes));
    ranks_->send(std::span<const std::byte>(posted, bytes.size()), peer, sent_);
  }
  copy_own_messages();
}

void Exchange::progress() {
  received_.progress();
  sent_.progress();
}

void Exchange::finish_receives() {
  if (!std::exchange(is_receiving_, false)) return;
  received_.wait();
  for (const auto& [bytes, peer, posted] : receives_) {
    if (posted != bytes.data()) space_->copy(posted, bytes.data(), std::ssize(bytes));
  }
}

void Exchange::finish() {
  finish_receives();
  sent_.wait();
}

void Exchange::run() {
  start();
  finish();
}

void Exchange::start(Profiler& profiler) {
  if (empty()) return;
  const Region region(profiler, "post", Activity::post);
  start();
}

void Exchange::finish(Profiler& profiler) {
  if (empty()) return;
  const Region region(profiler, "wait", Activity::wait);
  finish();
}

void Exchange::run(Profiler& profiler) {
  if (empty()) return;
  const Region region(profiler, "wait", Activity::wait);
  run();
}

}  // namespace roofbeam
