#pragma once

// kernel.hpp for nvcc. emulation/words.hpp says what each does.

#include "common/gpu/cuda_stream.hpp"

#define ROOFBEAM_KERNEL(threads, blocks) __global__ void __launch_bounds__(threads, blocks)
#define ROOFBEAM_IN_PLACE const __grid_constant__
#define ROOFBEAM_ON_GPU __device__
#define ROOFBEAM_ROLLED ROOFBEAM_PRAGMA(unroll 1)

namespace roofbeam::gpu {

inline constexpr Index most_loop_blocks = Index{1} << 30;

ROOFBEAM_INLINE int thread_index() { return threadIdx.x; }
ROOFBEAM_INLINE int block_threads() { return blockDim.x; }
ROOFBEAM_INLINE int block_index() { return blockIdx.x; }
ROOFBEAM_INLINE int block_count() { return gridDim.x; }

template <class Value>
ROOFBEAM_INLINE Value* shared_memory() {
  extern __shared__ double2 block_memory[];
  return reinterpret_cast<Value*>(block_memory);
}

ROOFBEAM_INLINE void sync_block() { __syncthreads(); }
ROOFBEAM_INLINE void sync_for_other_blocks() { __syncthreads(); }
ROOFBEAM_INLINE void fence() { __threadfence(); }

ROOFBEAM_INLINE void wait_until_at_least(const int* counter, int wanted) {
  constexpr unsigned nanoseconds = 100;
  while (*static_cast<const volatile int*>(counter) < wanted) __nanosleep(nanoseconds);
}

inline constexpr unsigned all_lanes = ~0U;

template <class Value>
ROOFBEAM_INLINE Value from_lane(Value value, int lane) {
  return __shfl_sync(all_lanes, value, lane);
}
template <class Value>
ROOFBEAM_INLINE Value from_lane_before(Value value, int distance = 1) {
  return __shfl_up_sync(all_lanes, value, distance);
}
template <class Value>
ROOFBEAM_INLINE Value from_lane_after(Value value, int distance = 1) {
  return __shfl_down_sync(all_lanes, value, distance);
}

ROOFBEAM_INLINE bool any_lane(bool holds) { return __any_sync(all_lanes, holds); }
ROOFBEAM_INLINE void sync_warp() { __syncwarp(); }

// CUDA's own functions would spend more instructions on subnormal numbers.
ROOFBEAM_INLINE float inverse_root(float x) {
  float y;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
}
ROOFBEAM_INLINE double inverse_root(double x) {
  double y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  const double miss = 1 - x * y * y;
  return y + y * miss * (0.5 + 0.375 * miss);
}
ROOFBEAM_INLINE int leading_bits(float x) { return __float_as_int(x); }
ROOFBEAM_INLINE int leading_bits(double x) { return __double2hiint(x); }

ROOFBEAM_INLINE void multiply_tiles(const TileValues& tile, Two<double> matrix, TileValues& sums) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(sums[0]), "+d"(sums[2]), "+d"(sums[1]), "+d"(sums[3])
      : "d"(tile[0]), "d"(tile[1]), "d"(tile[2]), "d"(tile[3]), "d"(matrix.first), "d"(matrix.second));
#else
  ROOFBEAM_UNROLL
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(sums[i % 2]), "+d"(sums[i % 2 + 2])
        : "d"(tile[i]), "d"(i < 2 ? matrix.first : matrix.second));
  }
#endif
}

ROOFBEAM_INLINE int opaque(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

ROOFBEAM_INLINE void atomic_add(double* to, double amount) { atomicAdd(to, amount); }
ROOFBEAM_INLINE int atomic_add(int* to, int amount) { return atomicAdd(to, amount); }
ROOFBEAM_INLINE void atomic_add(std::int64_t* to, std::int64_t amount) {
  atomicAdd(reinterpret_cast<unsigned long long*>(to), static_cast<unsigned long long>(amount));
}
ROOFBEAM_INLINE void atomic_max(std::int64_t* to, std::int64_t value) {
  atomicMax(reinterpret_cast<long long*>(to), static_cast<long long>(value));
}

ROOFBEAM_INLINE std::int64_t bits_of(double value) { return __double_as_longlong(value); }
ROOFBEAM_INLINE double with_bits(std::int64_t bits) { return __longlong_as_double(bits); }
ROOFBEAM_INLINE std::int64_t nearest_integer(double value) { return __double2ll_rn(value); }
ROOFBEAM_INLINE double rounded_product(double a, double b) { return __dmul_rn(a, b); }

template <Stay How = Stay::usual, class Value>
ROOFBEAM_INLINE Value load(const Value* from) {
  if constexpr (std::is_same_v<Value, Two<double>>) {
    const double2 both = load<How>(reinterpret_cast<const double2*>(from));
    return {both.x, both.y};
  } else if constexpr (How == Stay::constant) {
    return __ldg(from);
  } else if constexpr (How == Stay::passing) {
    return __ldcs(from);
  } else if constexpr (How == Stay::shared) {
    return __ldcg(from);
  } else {
    return *from;
  }
}

template <Stay How = Stay::usual, class Value>
ROOFBEAM_INLINE void store(Value* to, Value value) {
  if constexpr (std::is_same_v<Value, Two<double>>) {
    store<How>(reinterpret_cast<double2*>(to), double2{value.first, value.second});
  } else if constexpr (How == Stay::passing) {
    __stcs(to, value);
  } else {
    *to = value;
  }
}

template <class Value>
ROOFBEAM_INLINE void start_copy(Value* to, const Value* from, bool exists) {
  const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to));
  const unsigned bytes = exists ? sizeof(Value) : 0;
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(place), "l"(from), "n"(sizeof(Value)),
               "r"(bytes)
               : "memory");
}
ROOFBEAM_INLINE void end_group_of_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int GroupsLeft>
ROOFBEAM_INLINE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(GroupsLeft) : "memory");
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), LaunchShape shape, std::type_identity_t<Parameters>... arguments) {
  constexpr Index shared_without_asking = Index{48} << 10;
  if (shape.blocks == 0) return;
  note_work();
  if (shape.shared_bytes > shared_without_asking) {
    check(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, to_int(shape.shared_bytes)),
        "cudaFuncSetAttribute");
  }
  kernel<<<to_int(shape.blocks), shape.threads, shape.shared_bytes, cudaStreamPerThread>>>(arguments...);
  check(cudaGetLastError(), "a kernel's launch");
}

}  // namespace roofbeam::gpu
