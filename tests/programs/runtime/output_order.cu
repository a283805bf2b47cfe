// What a kernel prints appears at the next wait, or at exit. Static objects may use the device.
#include <cstdio>

__global__ void say(int number) { printf("device %d\n", number); }

struct Early {
  int* cell;
  Early() { cudaMalloc(&cell, 4); }
  ~Early() { printf("freed: %s\n", cudaGetErrorString(cudaFree(cell))); }
} early;

int main() {
  say<<<1, 1>>>(1);
  puts("host 1");
  cudaDeviceSynchronize();
  puts("host 2");
  cudaLaunchConfig_t configuration = {1, 1};
  cudaLaunchKernelEx(&configuration, say, 2);
  cudaStreamSynchronize(0);
}
