#include <cstdlib>

__constant__ float gain;
__device__ int table[4];

__global__ void negate(int* values) { values[threadIdx.x] = -values[threadIdx.x]; }

void wrongKinds() {
  int host[4] = {}, *device;
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyDeviceToHost);  //~ error copy/wrong-direction
  negate<<<1, 4>>>(device);
  cudaMemcpy(host, device, sizeof host, cudaMemcpyHostToDevice);  //~ error copy/wrong-direction
  cudaFree(device);
}

void swappedPointers() {
  int host[4] = {}, *device;
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(host, device, sizeof host, cudaMemcpyHostToDevice);  //~ error copy/wrong-direction
  negate<<<1, 4>>>(device);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyDeviceToHost);  //~ error copy/wrong-direction
  cudaFree(device);
}

void badPointers() {
  int *host = (int*)malloc(4 * sizeof(int)), *device, *null = nullptr, *unset;
  cudaMalloc(&device, 4 * sizeof(int));
  cudaMemcpy(&device, host, 4 * sizeof(int), cudaMemcpyHostToDevice);  //~ error copy/wrong-direction
  cudaMemcpy(&host, device, 4 * sizeof(int), cudaMemcpyDeviceToHost);  //~ error copy/out-of-bounds
  cudaMemcpy(null, device, sizeof(int), cudaMemcpyDeviceToHost);       //~ error copy/invalid-pointer
  null[0] = 1;
  cudaMemset(unset, 0, sizeof(int));  //~ error copy/invalid-pointer
  int local[4];
  cudaMemset(local, 0, sizeof local);  //~ error copy/invalid-pointer
}

void symbols() {
  float value = 2, *device;
  int values[8] = {};
  cudaMalloc(&device, sizeof value);
  cudaMemcpyToSymbol(&gain, &value, sizeof value);                     //~ error copy/invalid-symbol
  cudaMemcpyFromSymbol(&value, "gain", sizeof value);                  //~ error copy/invalid-symbol
  cudaMemcpyToSymbol(device, &value, sizeof value);                    //~ error copy/invalid-symbol
  cudaMemcpy(table, values, 4 * sizeof(int), cudaMemcpyHostToDevice);  //~ error copy/invalid-symbol
  cudaMemcpyToSymbol(table, values, sizeof values);                    //~ error copy/out-of-bounds
}

__device__ float* buffer;

void correct() {
  float value = 2, *device, *managed;
  int values[4] = {};
  cudaMalloc(&device, sizeof value);
  cudaMallocManaged(&managed, sizeof value);
  cudaMemcpy(device, &value, sizeof value, cudaMemcpyDefault);
  cudaMemcpy(managed, device, sizeof value, cudaMemcpyDeviceToDevice);
  cudaMemcpy(managed, device, sizeof value, cudaMemcpyDeviceToHost);
  cudaMemcpy(nullptr, device, 0, cudaMemcpyDeviceToHost);
  cudaMemcpyToSymbol(gain, &value, sizeof value);
  cudaMemcpyToSymbol((const void*)&gain, &value, sizeof value);
  cudaMemcpyToSymbol(gain, device, sizeof value, 0, cudaMemcpyDeviceToDevice);
  cudaMemcpyToSymbol(buffer, &device, sizeof(device));
  cudaMemcpyFromSymbol(values, table, 2 * sizeof(int), 2 * sizeof(int));
}
