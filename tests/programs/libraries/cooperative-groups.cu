// Groups of every size: each must order memory among its threads, and its collectives be exact.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cassert>

namespace cg = cooperative_groups;
constexpr int kThreads = 256;
constexpr int kBlocks = 5;

template <class Group>
__device__ void collectives(const Group& group) {
  const int rank = group.thread_rank();
  const int size = group.size();
  assert(cg::reduce(group, rank, cg::plus<int>()) == size * (size - 1) / 2);
  assert(cg::reduce(group, 0.5 * rank, cg::greater<double>()) == 0.5 * (size - 1));
  assert(cg::inclusive_scan(group, rank) == rank * (rank + 1) / 2);
  assert(cg::exclusive_scan(group, 2) == 2 * rank);
  assert(group.shfl(rank, size - 1) == size - 1);
  assert(group.any(rank == 0) && group.all(rank < size));
}

template <int kSize>
__global__ void tiles() {
  __shared__ int cells[kThreads];
  const auto tile = cg::tiled_partition<kSize>(cg::this_thread_block());
  int* const own = cells + tile.meta_group_rank() * kSize;
  const int next = (tile.thread_rank() + 1) % kSize;
  for (int round = 0; round < 3; ++round) {
    own[tile.thread_rank()] = tile.thread_rank() + round;
    tile.sync();
    assert(own[next] == next + round);
    tile.sync();
  }
  collectives(tile);
}

__global__ void irregularGroups(int* tickets) {
  if (threadIdx.x % 3 == 0) {
    const cg::coalesced_group active = cg::coalesced_threads();
    collectives(active);
    int first;
    if (active.thread_rank() == 0) first = atomicAdd(tickets, active.size());
    tickets[1 + active.shfl(first, 0) + active.thread_rank()] = 1;
  }
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  collectives(cg::labeled_partition(warp, threadIdx.x % 5));
  collectives(cg::binary_partition(warp, warp.thread_rank() < 11));
}

int main() {
  tiles<4><<<2, kThreads>>>();
  tiles<32><<<2, kThreads>>>();
  tiles<64><<<2, kThreads>>>();
  tiles<128><<<2, kThreads>>>();

  int* cells;
  cudaMalloc(&cells, kBlocks * kThreads * sizeof(int));
  cudaMemset(cells, 0, sizeof(int));
  irregularGroups<<<kBlocks, 96>>>(cells);
  int tickets = 0;
  cudaMemcpy(&tickets, cells, sizeof tickets, cudaMemcpyDeviceToHost);
  assert(tickets == kBlocks * 32);
  assert(cudaDeviceSynchronize() == cudaSuccess);
  cudaFree(cells);
}
