#include "common/base/rounds.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <random>

#include "common/base/hilbert_curve.hpp"
#include "common/parallel/box.hpp"

namespace roofbeam::models {
namespace {

constexpr Index most_listed = 400'000;
constexpr Index most_listed_rounds = 32;
constexpr Index most_faces = 6;
constexpr double short_reduction_bytes = 2048;

using Place = std::vector<Index>;

class RoundMaker {
 public:
  RoundMaker(const Pattern& pattern, const Sampling& sampling, const std::function<void(const Round&)>& visit)
      : pattern_(pattern), axes_(pattern.axes), sampling_(sampling), visit_(visit) {
    for (const RankAxis& axis : axes_) {
      places_ *= axis.members;
      if (axis.reach > 0) members_ *= axis.members;
      is_ring_ |= axis.reach > 0 && axis.periodic;
    }
    round_.is_reversed = pattern.traffic == Traffic::gather;
    list_senders();
  }

  void run() {
    if (members_ == 1 && pattern_.traffic != Traffic::halo) return;
    const Traffic traffic = pattern_.traffic;
    if (traffic == Traffic::all_to_all || has_leaders()) {
      to_all_members();
    } else if (traffic == Traffic::butterfly) {
      butterfly(1, [&](Index) { return pattern_.bytes / real(doublings()); });
    } else if (traffic == Traffic::allreduce) {
      allreduce();
    } else if (traffic == Traffic::shift) {
      emit(1, [&](const Place& at) { send_ahead(at, 1, pattern_.bytes, 1); });
    } else if (traffic == Traffic::halo && pattern_.at_once <= most_faces) {
      across_faces();
    } else {
      to_neighbours();
    }
  }

 private:
  Index doublings() const {
    return static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(members_ - 1)));
  }

  bool has_leaders() const { return pattern_.traffic == Traffic::scatter || round_.is_reversed; }

  Place place_of(Index number) const {
    Place at;
    for (const RankAxis& axis : axes_) {
      const Index choices = has_leaders() && axis.reach > 0 ? 1 : axis.members;
      at.push_back(std::exchange(number, number / choices) % choices);
    }
    return at;
  }

  /// The curve goes through a cube of as many equal blocks of places as there can be, and through each of
  /// those in rows.
  Index blocks_along_curve() const {
    return axes_.size() == 3 ? std::ranges::min(axes_, {}, &RankAxis::members).members : 1;
  }

  Place place_on_curve(Index number) const {
    Place at(axes_.size());
    const Index blocks = blocks_along_curve();
    Index under = places_;
    HilbertCurve curve;
    for (Index half = blocks / 2; half > 0; half /= 2) {
      const auto place = static_cast<unsigned>(number / (under /= 8) % 8);
      for (std::size_t a = 0; a < 3; ++a) at[a] += (curve.octant_at(place) >> a & 1) * half;
      curve = curve.in_child(place);
    }
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      const Index side = axes_[a].members / blocks;
      at[a] = at[a] * side + std::exchange(number, number / side) % side;
    }
    return at;
  }

  Index number_on_curve(const Place& at) const {
    const Index blocks = blocks_along_curve();
    std::array<Index, 3> block{};
    for (std::size_t a = 0; a < axes_.size(); ++a) block[a] = at[a] / (axes_[a].members / blocks);
    Index number = 0;
    HilbertCurve curve;
    for (Index half = blocks / 2; half > 0; half /= 2) {
      const auto upper = [&](int a) { return (block[a] & half) != 0 ? 1 << a : 0; };
      const unsigned place = curve.place_of(upper(0) + upper(1) + upper(2));
      number = 8 * number + place;
      curve = curve.in_child(place);
    }
    for (Index a = std::ssize(axes_) - 1; a >= 0; --a) {
      const Index side = axes_[a].members / blocks;
      number = number * side + at[a] % side;
    }
    return number;
  }

  Index number_of(const Place& at) const {
    if (pattern_.traffic == Traffic::curve_halo) return number_on_curve(at);
    Index number = 0;
    for (std::size_t a = 0; a < axes_.size(); ++a) number += at[a] * axes_[a].stride;
    return number;
  }

  Index rank_of(Index number) const {
    return pattern_.traffic == Traffic::curve_halo ? number * sampling_.ranks / places_
                                                   : std::min(number, sampling_.ranks - 1);
  }

  void list_senders() {
    const bool is_curve = pattern_.traffic == Traffic::curve_halo;
    const Index all = is_curve ? sampling_.ranks : places_ / (has_leaders() ? members_ : 1);
    const Index window = sampling_.window;
    round_.has_all_senders = all <= 2 * window;
    const auto list = [&](Index number) {
      senders_.push_back(is_curve ? place_on_curve(ceil_div(number * places_, all)) : place_of(number));
    };
    if (sampling_.is_scattered && !round_.has_all_senders) {
      std::minstd_rand draws;  // Unseeded, since a model must not vary.
      for (Index part = 0; part < 2 * window; ++part) {
        const Range some = share(all, 2 * window, part);
        list(some.begin + static_cast<Index>(draws()) % some.size());
      }
    } else {
      const Index middle = std::max(window, all / 2 / window * window);
      for (const Range some : {Range{0, window}, Range{middle, middle + window}}) {
        for (Index number = some.begin; number < std::min(some.end, all); ++number) list(number);
      }
    }
    round_.senders_for_each = real(all) / real(std::ssize(senders_));
  }

  template <class Send>
  void emit(double times, const Send& send) {
    round_.times = pattern_.times * times;
    round_.messages.clear();
    for (const Place& at : senders_) send(at);
    visit_(round_);
  }

  void send(const Place& from, double bytes, double count) {
    const Message message{rank_of(number_of(from)), rank_of(number_of(peer_)), bytes, count};
    if (message.from != message.to) round_.messages.push_back(message);
  }

  Index member_at(const Place& at) const {
    Index member = 0;
    for (Index a = std::ssize(axes_) - 1; a >= 0; --a)
      member = axes_[a].reach > 0 ? member * axes_[a].members + at[a] : member;
    return member;
  }

  void send_to_member(const Place& from, Index member, double bytes, double count) {
    peer_ = from;
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      if (axes_[a].reach > 0) peer_[a] = std::exchange(member, member / axes_[a].members) % axes_[a].members;
    }
    send(from, bytes, count);
  }

  void send_ahead(const Place& from, Index by, double bytes, double count) {
    const Index member = member_at(from) + by;
    if (member < members_ || pattern_.traffic != Traffic::shift || is_ring_)
      send_to_member(from, member % members_, bytes, count);
  }

  void to_all_members() {
    const Index peers = members_ - 1;
    const Index at_once = std::min(pattern_.at_once, peers);
    const Index rounds = ceil_div(peers, at_once);
    const Index listed_rounds = std::min(rounds, most_listed_rounds);
    const Index affordable = std::max<Index>(4, most_listed / listed_rounds / std::ssize(senders_));
    round_.messages.reserve(senders_.size() * std::min(at_once, affordable));
    for (Index listed = 0; listed < listed_rounds; ++listed) {
      const Range alike = share(rounds, listed_rounds, listed);
      const Index first = (alike.begin + alike.end) / 2 * at_once;
      const Index width = std::min(at_once, peers - first);
      const Index samples = std::min(width, affordable);
      const double count = real(width) / real(samples);
      Index turn = 0;  // Each sender takes other samples than its neighbour.
      emit(real(alike.size()), [&](const Place& at) {
        turn += 7919;
        for (Index sample = 0; sample < samples; ++sample)
          send_ahead(at, 1 + first + (sample * width / samples + turn) % width,
                     pattern_.bytes / real(peers) * count, count);
      });
    }
  }

  void butterfly(double times, const std::function<double(Index apart)>& bytes_of) {
    for (Index apart = 1; apart < members_; apart *= 2) {
      emit(times, [&](const Place& at) {
        if (const Index partner = member_at(at) ^ apart; partner < members_)
          send_to_member(at, partner, bytes_of(apart), 1);
      });
    }
  }

  /// A long one halves its data on the way in and doubles them on the way out. The members beyond a power of
  /// two hand theirs to a neighbour first, and get the sum back.
  void allreduce() {
    const bool is_long = pattern_.bytes > short_reduction_bytes;
    if (!is_long && sampling_.reduces_by_trees) {
      butterfly(2, [&](Index) { return pattern_.bytes; });
      return;
    }
    const Index all = members_;
    members_ = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(all)));
    butterfly(is_long ? 2 : 1, [&](Index apart) { return pattern_.bytes / real(is_long ? 2 * apart : 1); });
    if (std::exchange(members_, all) == all) return;
    emit(2, [&](const Place& at) {
      if (member_at(at) % 2 == 1) send_to_member(at, member_at(at) - 1, pattern_.bytes, 1);
    });
  }

  /// Without edges and corners, `at_once` faces in a round.
  void across_faces() {
    std::vector<std::pair<std::size_t, Index>> faces;  // The axis, and the step along it.
    double of_busiest = 0;
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      if (axes_[a].reach == 0 || axes_[a].members == 1) continue;
      faces.insert(faces.end(), {{a, -1}, {a, 1}});
      of_busiest += (axes_[a].periodic || axes_[a].members > 2 ? 2 : 1) * axes_[a].reach;
    }
    for (Index first = 0; first < std::ssize(faces); first += pattern_.at_once) {
      emit(1, [&](const Place& at) {
        for (Index face = first; face < std::min(first + pattern_.at_once, std::ssize(faces)); ++face) {
          const auto [a, step] = faces[face];
          peer_ = at;
          peer_[a] = (at[a] + step + axes_[a].members) % axes_[a].members;
          if (axes_[a].periodic || peer_[a] == at[a] + step)
            send(at, pattern_.bytes * axes_[a].reach / of_busiest, 1);
        }
      });
    }
  }

  /// Where a step along one axis leads, and what it makes of the share of the bytes.
  struct Step {
    Index to = 0;
    double share = 1;
  };

  /// Stays, goes up and goes down. A step that leads nowhere has no share.
  std::array<Step, 3> steps_along(std::size_t a, const Place& at) const {
    std::array<Step, 3> steps{{{a < axes_.size() ? at[a] : 0}, {0, 0}, {0, 0}}};
    if (a >= axes_.size() || axes_[a].reach == 0 || axes_[a].members == 1) return steps;
    const RankAxis& axis = axes_[a];
    for (const int way : {1, 2}) {
      const Index beside = at[a] + (way == 1 ? 1 : -1);
      const Index wrapped = (beside + axis.members) % axis.members;
      if (axis.periodic || wrapped == beside) steps[way] = {wrapped, axis.reach};
    }
    return steps;
  }

  void send_around(const Place& at, double bytes) {
    const Index from = rank_of(number_of(at));
    const std::array steps{steps_along(0, at), steps_along(1, at), steps_along(2, at)};
    for (const Step& z : steps[2]) {
      for (const Step& y : steps[1]) {
        for (const Step& x : steps[0]) {
          const double share = x.share * y.share * z.share;
          if (share == 0) continue;
          peer_ = {x.to, y.to, z.to};
          if (const Index to = rank_of(number_of(peer_)); to != from)
            round_.messages.push_back({from, to, share * bytes});
        }
      }
    }
  }

  void to_neighbours() {
    std::size_t directions = 1;
    double of_busiest = 1;
    for (const RankAxis& axis : axes_) {
      if (axis.reach == 0 || axis.members == 1) continue;
      directions *= 3;
      of_busiest *= 1 + (axis.periodic || axis.members > 2 ? 2 : 1) * axis.reach;
    }
    round_.messages.reserve(senders_.size() * (directions - 1));
    const double bytes = pattern_.bytes / (of_busiest - 1);
    emit(1, [&](const Place& at) { send_around(at, bytes); });
  }

  const Pattern& pattern_;
  const std::vector<RankAxis>& axes_;
  const Sampling& sampling_;
  const std::function<void(const Round&)>& visit_;
  Index places_ = 1;
  Index members_ = 1;  ///< Of one group.
  bool is_ring_ = false;
  std::vector<Place> senders_;
  Place peer_;
  Round round_;
};

}  // namespace

void for_each_round(const Pattern& pattern, const Sampling& sampling,
                    const std::function<void(const Round&)>& visit) {
  RoundMaker(pattern, sampling, visit).run();
}

}  // namespace roofbeam::models
