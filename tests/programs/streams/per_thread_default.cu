// With a default stream for each thread, stream 0 no longer waits for the others.
//@ options: -DCUDA_API_PER_THREAD_DEFAULT_STREAM
#include <cassert>

__global__ void set(int* cell) { *cell = 1; }

int main() {
  int* cells;
  cudaMallocManaged(&cells, 2 * sizeof(int));
  cudaStream_t other;
  cudaStreamCreate(&other);

  set<<<1, 1>>>(cells);
  cudaStreamSynchronize(cudaStreamPerThread);
  assert(cells[0] == 1);

  set<<<1, 1, 0, other>>>(cells + 1);
  cudaMemsetAsync(cells + 1, 0, sizeof(int));  //~ error race/between-streams
}
