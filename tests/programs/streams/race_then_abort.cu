// The race is reported although the program dies straight after it.
#include <cstdlib>

__global__ void set(int* cell) { *cell = 1; }

int main() {
  int* cell;
  cudaMallocManaged(&cell, sizeof(int));
  set<<<1, 1>>>(cell);
  _Exit(*cell);  //~ error race/host-and-device
}
