// Prints, for each line, whether the call on it waits for a kernel that is busy in the given stream.
// h200-waits.txt is the output on an H200 (driver 580, CUDA 13.0) of
//   nvcc -arch=compute_80 waits.cu -o waits && ./waits slow
#include <cstdio>

__device__ int symbol;

__global__ void finishLate(int* done, bool slow) {
  for (const long long start = clock64(); slow && clock64() - start < 200'000'000;) continue;
  *done = 1;
}

#define TRY(stream, ...)                                        \
  *done = 0;                                                    \
  finishLate<<<1, 1, 0, stream>>>(done, count > 1);             \
  __VA_ARGS__;                                                  \
  printf("%d\t%d\t%s: %s\n", __LINE__, *done, #stream, #__VA_ARGS__); \
  cudaDeviceSynchronize()

int main(int count, char**) {
  static char pageable[64], registered[64];
  char *device, *pinned, *managed, *spare;
  int* done;
  cudaMallocHost(&done, sizeof(int));
  cudaMalloc(&device, 64);
  cudaMallocHost(&pinned, 64);
  cudaMallocManaged(&managed, 64);
  cudaHostRegister(registered, 64, 0);
  cudaStream_t blocking, other, loose, legacy = 0;
  cudaStreamCreate(&blocking);
  cudaStreamCreate(&other);
  cudaStreamCreateWithFlags(&loose, cudaStreamNonBlocking);
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaMemcpyToSymbol(symbol, pageable, 4);
  constexpr auto kAny = cudaMemcpyDefault;

  TRY(legacy, cudaGetLastError());
  TRY(blocking, cudaStreamSynchronize(legacy));
  TRY(loose, cudaStreamSynchronize(legacy));
  TRY(legacy, cudaStreamSynchronize(blocking));
  TRY(legacy, cudaStreamSynchronize(cudaStreamPerThread));
  TRY(legacy, cudaStreamSynchronize(loose));
  TRY(other, cudaStreamSynchronize(blocking));
  TRY(blocking, while (cudaStreamQuery(legacy) != cudaSuccess) continue);
  TRY(legacy, while (cudaStreamQuery(blocking) != cudaSuccess) continue);
  TRY(blocking, cudaEventRecord(event), cudaEventSynchronize(event));
  TRY(legacy, cudaEventRecord(event, blocking), cudaEventSynchronize(event));
  TRY(blocking, cudaEventRecord(event, blocking), cudaStreamWaitEvent(loose, event), cudaStreamSynchronize(loose));
  TRY(legacy, cudaMemcpy(device, pageable, 4, kAny));
  TRY(legacy, cudaMemcpy(device, pinned, 4, kAny));
  TRY(legacy, cudaMemcpy(pageable, device, 4, kAny));
  TRY(loose, cudaMemcpy(pageable, device, 4, kAny));
  TRY(legacy, cudaMemcpy(device, device + 8, 4, kAny));
  TRY(legacy, cudaMemcpy(managed, device, 4, kAny));
  TRY(legacy, cudaMemcpy(device, managed, 4, kAny));
  TRY(legacy, cudaMemcpy(managed, managed + 8, 4, kAny));
  TRY(legacy, cudaMemcpy(pageable, pageable + 8, 4, kAny));
  TRY(legacy, cudaMemcpy(device, pageable, 0, kAny));
  TRY(legacy, cudaMemcpyToSymbol(symbol, pageable, 4));
  TRY(legacy, cudaMemcpyAsync(device, pageable, 4, kAny));
  TRY(legacy, cudaMemcpyAsync(pageable, device, 4, kAny));
  TRY(legacy, cudaMemcpyAsync(pinned, device, 4, kAny));
  TRY(legacy, cudaMemcpyAsync(pinned, pinned + 8, 4, kAny));
  TRY(legacy, cudaMemcpyAsync(managed, pageable, 4, kAny));
  TRY(legacy, cudaMemcpyAsync(pageable, managed, 4, kAny));
  TRY(legacy, cudaMemcpyAsync(managed, pinned, 4, kAny));
  TRY(legacy, cudaMemset(device, 0, 4));
  TRY(legacy, cudaMemset(pinned, 0, 4));
  TRY(legacy, cudaMemset(managed, 0, 4));
  TRY(legacy, cudaMemsetAsync(pinned, 0, 4));
  TRY(legacy, cudaMalloc(&spare, 64));
  TRY(loose, cudaFree(spare));
  TRY(legacy, cudaFree(nullptr));
  TRY(legacy, cudaMallocHost(&spare, 64));
  TRY(loose, cudaFreeHost(spare));
  TRY(loose, cudaFree(managed));
  TRY(loose, cudaHostUnregister(registered));
  TRY(legacy, cudaMallocAsync(&spare, 64, legacy));
  TRY(legacy, cudaFree(spare));
  TRY(other, cudaStreamDestroy(other));
}
