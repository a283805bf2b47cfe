#include <cuda_fp16.h>

#include <cstdio>

__global__ void countUp(int* total) { atomicAdd(total, 1); }  //~ error uninit/device-memory
__global__ void accumulate(int* sums) { sums[threadIdx.x] += 1; }  //~ error uninit/device-memory

__global__ void twice(int* out, const int* in) {
  out[threadIdx.x] = 2 * in[threadIdx.x];  //~ warning uninit/device-memory
}

__global__ void sharedTotal(int* out) {
  __shared__ int total;
  atomicAdd(&total, 1);  //~ error uninit/shared-memory
}

__device__ void halve(int value, int result) { result = value / 2; }

__global__ void byValue(int* out) {
  int half;
  halve(threadIdx.x, half);
  out[threadIdx.x] = half;  //~ warning uninit/local-variable
}

int* fresh() {
  int* values;
  cudaMalloc(&values, 32 * sizeof(int));
  return values;
}

void wrong() {
  countUp<<<1, 32>>>(fresh());
  accumulate<<<1, 32>>>(fresh());
  twice<<<1, 32>>>(fresh(), fresh());
  int result[32];
  cudaMemcpy(result, fresh(), sizeof result, cudaMemcpyDeviceToHost);  //~ warning uninit/device-memory
  printf("%d\n", result[0]);
}

__global__ void blend(int* out, int keep) { out[threadIdx.x] = keep != 0 ? keep * out[threadIdx.x] : 1; }
__global__ void copyOnly(int* out, const int* in) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void setHalves(__half* out) { out[threadIdx.x] = 1.0f; }
__global__ void useBits(unsigned* out) { out[threadIdx.x] += 1; }

__global__ void handOver(int* out) {
  __shared__ int value;
  if (threadIdx.x >= 32) {
    asm volatile("bar.sync 1, 64;");
    out[0] = value + 1;
  } else {
    value = 1;
    asm volatile("bar.sync 1, 64;");
  }
}

void fillElsewhere(int* values);

void correct(int keep) {
  blend<<<1, 32>>>(fresh(), 0);
  blend<<<1, 32>>>(fresh(), keep);
  copyOnly<<<1, 32>>>(fresh(), fresh());
  handOver<<<1, 64>>>(fresh());
  int *rounds = fresh(), *cleared = fresh(), *filled = fresh(), *halves = fresh();
  for (int round = 0; round < 4; ++round) blend<<<1, 32>>>(rounds, round);
  cudaMemset(cleared, 0, 32 * sizeof(int));
  blend<<<1, 32>>>(cleared, 1);
  fillElsewhere(filled);
  blend<<<1, 32>>>(filled, 1);
  setHalves<<<1, 64>>>((__half*)halves);
  useBits<<<1, 32>>>((unsigned*)halves);
}

void captured(cudaStream_t stream, cudaGraph_t* graph) {
  int* values = fresh();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  blend<<<1, 32, 0, stream>>>(values, 1);
  cudaStreamEndCapture(stream, graph);
  cudaMemset(values, 0, 32 * sizeof(int));
}
