// Copies carry undefined bytes in every direction without a word, up to where they are used.
#include <cassert>

__global__ void setFirst(int* cells) { cells[0] = 1; }
__global__ void check(const int* cell, int* verdict) {
  if (*cell > 0) *verdict = 1;  //~ error uninit/device-memory
}

int main() {
  int *first, *second, *third, *pinned, *verdict;
  int pageable[2];
  for (int** buffer : {&first, &second, &third, &verdict}) cudaMalloc(buffer, sizeof pageable);
  cudaMallocHost(&pinned, sizeof pageable);
  cudaMemset(third, 0, sizeof pageable);

  setFirst<<<1, 1>>>(first);
  cudaMemcpy(second, first, sizeof pageable, cudaMemcpyDeviceToDevice);
  cudaMemcpy(pinned, second, sizeof pageable, cudaMemcpyDeviceToHost);
  cudaMemcpy(pageable, pinned, sizeof pageable, cudaMemcpyHostToHost);
  cudaMemcpyAsync(third, pageable, sizeof pageable, cudaMemcpyHostToDevice);
  assert(pageable[0] == 1);
  check<<<1, 1>>>(third + 1, verdict);
}
