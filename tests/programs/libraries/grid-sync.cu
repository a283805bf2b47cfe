// `grid.sync()` orders memory between all the blocks of a cooperative launch.
#include <cooperative_groups.h>

#include <cassert>

namespace cg = cooperative_groups;
constexpr int kThreads = 256;
constexpr int kBlocks = 5;

__global__ void rotateAcrossBlocks(int* cells) {
  const cg::grid_group grid = cg::this_grid();
  const int rank = grid.thread_rank();
  const int size = grid.size();
  int value = rank;
  for (int round = 0; round < 3; ++round) {
    cells[rank] = value;
    grid.sync();
    value = cells[(rank + kThreads) % size];
    grid.sync();
  }
  assert(value == (rank + 3 * kThreads) % size);
}

int main() {
  int* cells;
  cudaMalloc(&cells, kBlocks * kThreads * sizeof(int));
  void* arguments[] = {&cells};
  cudaLaunchCooperativeKernel(rotateAcrossBlocks, kBlocks, kThreads, arguments);
  assert(cudaDeviceSynchronize() == cudaSuccess);
  cudaFree(cells);
}
