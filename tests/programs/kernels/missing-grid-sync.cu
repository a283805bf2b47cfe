// A block that is slow to leave one grid.sync() must not be ordered by the next one.
//@ says: only `grid.sync()` orders all blocks
#include <cooperative_groups.h>

constexpr int kBlocks = 40, kThreads = 96, kCells = kBlocks * kThreads;

__global__ void rotate(int* cells, int* spare) {
  const auto grid = cooperative_groups::this_grid();
  const int i = grid.thread_rank();
  for (int round = 0; round < 5; ++round) {
    spare[i] = cells[(i + kThreads) % kCells];
    grid.sync();
    cells[i] = spare[i];  //~ error race/global-memory
  }
}

int main() {
  int *cells, *spare;
  cudaMalloc(&cells, kCells * sizeof(int));
  cudaMalloc(&spare, kCells * sizeof(int));
  cudaMemset(cells, 0, kCells * sizeof(int));
  void* arguments[] = {&cells, &spare};
  cudaLaunchCooperativeKernel(rotate, kBlocks, kThreads, arguments);
  cudaFree(cells);
  cudaFree(spare);
}
