// Correct copies and fills of every shape, which must carry values and say nothing.
#include <cassert>
#include <cstring>

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor;
__managed__ int product = 5;

__global__ void multiply() { product *= factor * table[3]; }
__global__ void sumRows(const char* image, size_t pitch, int width, int* sums) {
  const int* row = reinterpret_cast<const int*>(image + threadIdx.x * pitch);
  int sum = 0;
  for (int column = 0; column < width; ++column) sum += row[column];
  sums[threadIdx.x] = sum;
}

void symbols() {
  const int two = 2, ten = 10;
  int back[4];
  assert(product == 5);
  cudaMemcpyToSymbol(factor, &two, sizeof two);
  cudaMemcpyToSymbolAsync(table, &ten, sizeof ten, 3 * sizeof(int), cudaMemcpyHostToDevice);
  multiply<<<1, 1>>>();
  cudaMemcpyFromSymbol(back, table, sizeof back);
  assert(product == 100 && back[0] == 1 && back[3] == 10);
  cudaDeviceReset();
  cudaMemcpyFromSymbol(back, table, sizeof back);
  assert(product == 5 && back[3] == 4);
}

void rows() {
  int image[3][5], sums[3], corner[2][2];
  for (int index = 0; index < 15; ++index) image[index / 5][index % 5] = index;
  char* pitched;
  int* deviceSums;
  size_t pitch;
  cudaMallocPitch(&pitched, &pitch, sizeof image[0], 3);
  cudaMalloc(&deviceSums, sizeof sums);
  cudaMemcpy2D(pitched, pitch, image, sizeof image[0], sizeof image[0], 3, cudaMemcpyHostToDevice);
  cudaMemset2D(pitched + pitch, pitch, 0, sizeof(int), 2);
  sumRows<<<1, 3>>>(pitched, pitch, 5, deviceSums);
  cudaMemcpy(sums, deviceSums, sizeof sums, cudaMemcpyDefault);
  assert(sums[0] == 10 && sums[1] == 30 && sums[2] == 50);
  cudaMemcpy2D(corner, sizeof corner[0], pitched + pitch + 3 * sizeof(int), pitch, sizeof corner[0], 2, cudaMemcpyDeviceToHost);
  assert(corner[0][0] == 8 && corner[1][1] == 14);
  char padded[3 * 512];
  cudaMemcpy(padded, pitched, 3 * pitch, cudaMemcpyDeviceToHost);
  assert(memcmp(padded, image, sizeof image[0]) == 0);
  cudaFree(pitched);
  cudaFree(deviceSums);
}

void volumes() {
  char cube[2][3][4];
  cudaPitchedPtr onDevice;
  cudaMalloc3D(&onDevice, {4, 3, 3});
  cudaMemset3D(onDevice, 1, {4, 3, 3});
  cudaMemset(static_cast<char*>(onDevice.ptr) + 8 * onDevice.pitch + 3, 9, 1);
  cudaMemcpy3DParms parameters = {};
  parameters.srcPtr = onDevice;
  parameters.srcPos = {0, 0, 1};
  parameters.dstPtr = {cube, 4, 4, 3};
  parameters.extent = {4, 3, 2};
  parameters.kind = cudaMemcpyDeviceToHost;
  cudaMemcpy3D(&parameters);
  assert(cube[0][0][0] == 1 && cube[1][2][2] == 1 && cube[1][2][3] == 9);
  cudaFree(onDevice.ptr);
}

void registeredPages() {
  int* values = new int[4]{1, 2, 3, 4};
  char* page = reinterpret_cast<char*>(reinterpret_cast<size_t>(values) / 4096 * 4096);
  assert(cudaHostRegister(page, 4096, 0) == cudaSuccess);
  cudaMemcpyFromSymbolAsync(values, table, sizeof(int), 3 * sizeof(int), cudaMemcpyDeviceToHost);
  cudaHostUnregister(page);
  assert(values[0] == 4);
  delete[] values;
}

void retryWithLess() {
  char* buffer;
  size_t bytes = size_t{1} << 50;
  while (cudaMalloc(&buffer, bytes) != cudaSuccess) bytes >>= 30;  //~ note memory/out-of-memory
  assert(cudaGetLastError() == cudaErrorMemoryAllocation);
  cudaFree(buffer);
}

int main() {
  symbols();
  rows();
  volumes();
  registeredPages();
  assert(cudaGetLastError() == cudaSuccess);
  retryWithLess();
}
