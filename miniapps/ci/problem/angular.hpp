#pragma once

// The coupling of angular momenta, with Condon and Shortley's phases. Every argument is twice its value.

namespace roofbeam::ci {

inline constexpr int highest_twice_j = 41;

constexpr double minus_one_to(int power) { return power % 2 == 0 ? 1 : -1; }

bool can_couple(int a, int b, int c);
/// <ja ma jb mb | j, ma + mb>.
double clebsch_gordan(int ja, int ma, int jb, int mb, int j);
/// {a b c; d e f}.
double six_j(int a, int b, int c, int d, int e, int f);

}  // namespace roofbeam::ci
