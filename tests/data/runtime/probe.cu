// Prints what the CUDA runtime answers to misuse and edge cases: the call, its result, and the last
// error afterwards. h100.txt is the output on an H100 (driver 580, CUDA 13.0) of
//   nvcc -arch=compute_80 -cudart shared probe.cu -o probe && ./probe
// With the argument errors, assert or trap it gave h100-errors.txt, h100-assert.txt and h100-trap.txt.
#include <cuda_profiler_api.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>

static void show(const char* call, cudaError_t result) {
  printf("%s -> %d, last %d\n", call, result, cudaGetLastError());
}
#define ASK(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) (__VA_ARGS__, printf("%s -> last %d\n", #__VA_ARGS__, cudaGetLastError()))
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

__device__ int table[4];
__constant__ int constants[4];
__managed__ int managedVariable = 7;
__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void tiled(int* out) {
  __shared__ int tile[1024];
  tile[threadIdx.x] = 1;
  __syncthreads();
  if (out) *out = tile[blockDim.x - 1];
}
__global__ void spin(volatile int* flag) {
  while (*flag == 0) {
  }
}
__global__ void fail(int zero) { assert(zero); }
__global__ void trap() { __trap(); }
static void notAKernel() {}

constexpr auto kUp = cudaMemcpyHostToDevice;
constexpr auto kDown = cudaMemcpyDeviceToHost;
constexpr auto kAcross = cudaMemcpyDeviceToDevice;
constexpr auto kHostOnly = cudaMemcpyHostToHost;
static char host[8192], other[8192];
static char *device, *second, *pinned, *managed, *p;
static size_t size;
static int number;

static void devices() {
  cudaDeviceProp properties;
  unsigned flags;
  ASK(cudaSetDevice(1));
  ASK(cudaSetDevice(-1));
  ASK(cudaGetDevice(nullptr));
  ASK(cudaGetDeviceCount(nullptr));
  ASK(cudaGetDeviceProperties(&properties, 1));
  ASK(cudaGetDeviceProperties(nullptr, 0));
  ASK(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 1));
  ASK(cudaDeviceGetAttribute(&number, (cudaDeviceAttr)999, 0));
  ASK(cudaDeviceCanAccessPeer(&number, 0, 0));
  VALUE(number);
  ASK(cudaDeviceCanAccessPeer(&number, 0, 1));
  ASK(cudaDeviceEnablePeerAccess(0, 0));
  ASK(cudaDeviceEnablePeerAccess(1, 0));
  ASK(cudaDeviceDisablePeerAccess(0));
  ASK(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  ASK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  ASK(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  ASK(cudaSetDeviceFlags(0x1000));
  ASK(cudaSetDeviceFlags(3));
  VALUE((cudaDeviceGetLimit(&size, cudaLimitStackSize), size));
  VALUE((cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), size));
  VALUE((cudaDeviceGetLimit(&size, cudaLimitDevRuntimePendingLaunchCount), size));
  ASK(cudaDeviceGetLimit(&size, (cudaLimit)99));
  ASK(cudaDeviceSetLimit((cudaLimit)99, 1));
  ASK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  VALUE((cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), size));
  ASK(cudaProfilerStart());
  ASK(cudaProfilerStop());
  cudaSetDevice(7);
  cudaFree(nullptr);
  VALUE(cudaPeekAtLastError());
  cudaMalloc(nullptr, 1);
  VALUE(cudaGetLastError());
  VALUE(cudaGetLastError());
}

static void allocations() {
  ASK(cudaMalloc(nullptr, 16));
  ASK(cudaMalloc(&(p = host), 0));
  VALUE(p == nullptr);
  ASK(cudaMalloc(&(p = host), size_t{1} << 50));
  VALUE(p == nullptr);
  ASK(cudaMalloc(&p, -4));
  ASK(cudaMallocHost(&(p = host), 0));
  VALUE(p == nullptr);
  ASK(cudaMallocManaged(&(p = host), 0));
  VALUE(p == nullptr);
  ASK(cudaMallocManaged(&p, 16, 0));
  ASK(cudaHostAlloc(&p, 16, 0x100));
  ASK(cudaMallocPitch(&p, &size, 100, 3));
  VALUE(size);
  ASK(cudaFree(p));
  ASK(cudaFree(p));
  ASK(cudaMallocPitch(&p, &size, 513, 3));
  VALUE(size);
  ASK(cudaMallocPitch(&p, &size, 0, 3));
  VALUE(size);
  ASK(cudaMallocPitch(&p, nullptr, 4, 3));
  ASK(cudaFree(nullptr));
  ASK(cudaFree(host));
  ASK(cudaFree(device + 4));
  ASK(cudaFree(pinned));
  ASK(cudaFreeHost(nullptr));
  ASK(cudaFreeHost(host));
  ASK(cudaFreeHost(device));
  ASK(cudaFreeHost(managed));
  ASK(cudaFreeHost(pinned + 4));
  ASK(cudaHostUnregister(host));
  ASK(cudaHostRegister(host, 0, 0));
  ASK(cudaHostRegister(nullptr, 16, 0));
  ASK(cudaHostRegister(pinned, 16, 0));
  ASK(cudaHostRegister(device, 16, 0));
  ASK(cudaHostRegister(host, 4096, 0));
  ASK(cudaHostRegister(host + 16, 16, 0));
  ASK(cudaHostGetDevicePointer(&p, host + 8, 0));
  VALUE(p == host + 8);
  ASK(cudaFreeHost(host));
  ASK(cudaHostUnregister(host + 16));
  ASK(cudaHostUnregister(host));
  ASK(cudaHostUnregister(pinned));
  ASK(cudaHostGetDevicePointer(&p, host, 0));
  ASK(cudaHostGetDevicePointer(&p, pinned, 1));
  unsigned flags;
  ASK(cudaHostGetFlags(&flags, host));
  ASK(cudaHostGetFlags(&flags, pinned));
  VALUE(flags);
  for (char* pointer : {host, device + 4, pinned + 4, managed + 4, (char*)nullptr}) {
    cudaPointerAttributes attributes;
    ASK(cudaPointerGetAttributes(&attributes, pointer));
    printf("type %d, device %d, on device %d, on host %d\n", attributes.type, attributes.device,
           attributes.devicePointer != nullptr, attributes.hostPointer != nullptr);
  }
  cudaMemLocation gpu{cudaMemLocationTypeDevice, 0}, absent{cudaMemLocationTypeDevice, 3};
  ASK(cudaMemPrefetchAsync(managed, 1024, gpu, 0));
  ASK(cudaMemPrefetchAsync(managed, 0, gpu, 0));
  ASK(cudaMemPrefetchAsync(managed, 1 << 24, gpu, 0));
  ASK(cudaMemPrefetchAsync(managed, 1024, absent, 0));
  ASK(cudaMemPrefetchAsync(device, 1024, gpu, 0));
  ASK(cudaMemAdvise(managed, 1024, cudaMemAdviseSetReadMostly, gpu));
  ASK(cudaMemAdvise(device, 1024, cudaMemAdviseSetReadMostly, gpu));
  ASK(cudaStreamAttachMemAsync(0, device, 0, cudaMemAttachGlobal));
  ASK(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachSingle));
  ASK(cudaMallocAsync(&(p = host), 0, 0));
  VALUE(p == nullptr);
  ASK(cudaMallocAsync(&p, 64, 0));
  ASK(cudaFree(p));
  ASK(cudaMalloc(&p, 64));
  ASK(cudaFreeAsync(p, 0));
  ASK(cudaFreeAsync(nullptr, 0));
  ASK(cudaFreeAsync(host, 0));
  ASK(cudaMallocManaged(&p, 64));
  ASK(cudaFreeAsync(p, 0));
  cudaMemPool_t pool;
  ASK(cudaDeviceGetDefaultMemPool(&pool, 0));
  ASK(cudaMemPoolDestroy(pool));
  ASK(cudaDeviceSynchronize());
}

static void copies() {
  ASK(cudaMemcpy(device, host, 1024, kUp));
  ASK(cudaMemcpy(device, host, 1025, kUp));
  ASK(cudaMemcpy(host, device + 1000, 25, kDown));
  ASK(cudaMemcpy(pinned, device, 1024, kDown));
  ASK(cudaMemcpy(pinned + 8, device, 1024, kDown));
  ASK(cudaMemcpy(managed + 8, device, 1024, cudaMemcpyDefault));
  ASK(cudaMemcpy(nullptr, nullptr, 0, kUp));
  ASK(cudaMemcpy(nullptr, host, 4, kUp));
  ASK(cudaMemcpy(device, nullptr, 4, kUp));
  ASK(cudaMemcpy(nullptr, device, 4, kDown));
  ASK(cudaMemcpy(device, host, 4, (cudaMemcpyKind)9));
  ASK(cudaMemcpy(device, host, 0, (cudaMemcpyKind)9));
  ASK(cudaMemcpy(host, device, 4, kUp));
  ASK(cudaMemcpy(device, host, 4, kDown));
  ASK(cudaMemcpy(device, host, 4, kAcross));
  ASK(cudaMemcpy(host, device, 4, kAcross));
  ASK(cudaMemcpy(host, other, 4, kUp));
  ASK(cudaMemcpy(host, other, 4, kDown));
  ASK(cudaMemcpy(host, other, 4, kAcross));
  ASK(cudaMemcpy(second, device, 4, kUp));
  ASK(cudaMemcpy(second, device, 4, kDown));
  ASK(cudaMemcpy(second, device, 4, kHostOnly));
  ASK(cudaMemcpy(device, host, 4, kHostOnly));
  ASK(cudaMemcpy(host, device, 4, kHostOnly));
  ASK(cudaMemcpy(pinned, device, 4, kUp));
  ASK(cudaMemcpy(device, pinned, 4, kDown));
  ASK(cudaMemcpy(device, pinned, 4, kAcross));
  ASK(cudaMemcpy(pinned, host, 4, kUp));
  ASK(cudaMemcpy(managed, host, 4, kDown));
  ASK(cudaMemcpy(managed, device, 4, kUp));
  ASK(cudaMemcpy(managed, host, 4, kHostOnly));
  ASK(cudaMemcpy(device + 4, device, 64, kAcross));
  ASK(cudaMemcpyAsync(host, device, 4, kUp));
  ASK(cudaMemcpyPeer(second, 0, device, 0, 4));
  ASK(cudaMemcpyPeer(second, 1, device, 0, 4));
  ASK(cudaMemcpy2D(device, 16, host, 16, 17, 2, kUp));
  ASK(cudaMemcpy2D(device, 32, host, 16, 17, 2, kUp));
  ASK(cudaMemcpy2D(device, 16, host, 16, 17, 1, kUp));
  ASK(cudaMemcpy2D(device, 0, host, 0, 17, 1, kUp));
  ASK(cudaMemcpy2D(device, 16, host, 16, 17, 0, kUp));
  ASK(cudaMemcpy2D(device, 1000, host, 24, 24, 2, kUp));
  ASK(cudaMemcpy2D(device, 1000, host, 25, 25, 2, kUp));
  ASK(cudaMemcpy2D(host, 16, device, 16, 16, 2, kUp));
  ASK(cudaMemset(device, 0, 1025));
  ASK(cudaMemset(nullptr, 0, 0));
  ASK(cudaMemset(nullptr, 0, 4));
  ASK(cudaMemset(host, 0, 4));
  ASK(cudaMemset(pinned, 0, 4));
  ASK(cudaMemset2D(device, 16, 0, 17, 2));
  ASK(cudaMemset2D(device, 16, 0, 17, 1));
  ASK(cudaMemset2D(device, 1000, 0, 25, 2));
  cudaMemcpy3DParms volume{};
  volume.srcPtr = {host, 16, 16, 4};
  volume.dstPtr = {device, 32, 16, 4};
  volume.kind = kUp;
  ASK((volume.extent = {16, 4, 2}, cudaMemcpy3D(&volume)));
  ASK((volume.extent = {17, 4, 2}, cudaMemcpy3D(&volume)));
  ASK((volume.extent = {16, 5, 2}, cudaMemcpy3D(&volume)));
  ASK((volume.extent = {16, 4, 9}, cudaMemcpy3D(&volume)));
  ASK(cudaMemcpyToSymbol(table, host, 16));
  ASK(cudaMemcpyToSymbol(constants, host, 17));
  ASK(cudaMemcpyToSymbol(table, host, 8, 12));
  ASK(cudaMemcpyToSymbol(table, host, 4, 0, kDown));
  ASK(cudaMemcpyFromSymbol(host, table, 4, 0, kUp));
  ASK(cudaMemcpyToSymbol(other, host, 4));
  ASK(cudaMemcpyToSymbol(other, host, 0));
  ASK(cudaMemcpyToSymbol("table", host, 4));
  ASK(cudaMemcpyToSymbol(&table, host, 4));
  ASK(cudaMemcpyToSymbol((const void*)&table[1], host, 4));
  ASK(cudaMemcpyToSymbol(managedVariable, host, 4));
  ASK(cudaMemcpy(table, host, 4, kUp));
  ASK(cudaMemset(table, 0, 4));
  ASK(cudaGetSymbolSize(&size, other));
  ASK(cudaGetSymbolAddress((void**)&p, table));
  ASK(cudaFree(p));
  ASK(cudaDeviceSynchronize());
}

static void launches() {
  LAUNCH(nothing<<<0, 1>>>());
  LAUNCH(nothing<<<1, 0>>>());
  LAUNCH(nothing<<<1, 1025>>>());
  LAUNCH(nothing<<<1, dim3(33, 32)>>>());
  LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  LAUNCH(nothing<<<1u << 31, 1>>>());
  LAUNCH(nothing<<<1, 1, 49152>>>());
  LAUNCH(nothing<<<1, 1, 49153>>>());
  LAUNCH(tiled<<<1, 1, 49152>>>(nullptr));
  LAUNCH(bounded<<<1, 65>>>());
  ASK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
  LAUNCH(nothing<<<1, 1, 65536>>>());
  ASK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 100));
  LAUNCH(nothing<<<1, 1, 101>>>());
  ASK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  ASK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, -1));
  ASK(cudaFuncSetAttribute(nothing, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  ASK(cudaFuncSetAttribute(nothing, (cudaFuncAttribute)99, 1));
  ASK(cudaLaunchKernel((void*)notAKernel, 1, 1, nullptr, 0, 0));
  ASK(cudaLaunchKernel((void*)nullptr, 1, 1, nullptr, 0, 0));
  ASK(cudaLaunchKernel((void*)nothing, 1, 2000, nullptr, 0, 0));
  ASK(cudaLaunchKernel((void*)tiled, 1, 1, nullptr, 0, 0));
  ASK(cudaLaunchCooperativeKernel((void*)nothing, 1000000, 1024, nullptr, 0, 0));
  cudaLaunchConfig_t configuration{1, 2000};
  ASK(cudaLaunchKernelExC(&configuration, (void*)nothing, nullptr));
  cudaFuncAttributes attributes;
  ASK(cudaFuncGetAttributes(&attributes, notAKernel));
  ASK(cudaFuncGetAttributes(&attributes, tiled));
  VALUE(attributes.sharedSizeBytes);
  VALUE(attributes.maxDynamicSharedSizeBytes);
  VALUE(attributes.maxThreadsPerBlock);
  VALUE(attributes.preferredShmemCarveout);
  VALUE(attributes.ptxVersion);
  VALUE((cudaFuncGetAttributes(&attributes, bounded), attributes.maxThreadsPerBlock));
  for (int threads : {0, 1, 96, 1024, 1025}) {
    ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&(number = 0), nothing, threads, 0));
    VALUE(number);
  }
  ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, tiled, 32, 60000));
  VALUE(number);
  ASK(cudaDeviceSynchronize());
}

static void streams() {
  cudaStream_t stream;
  cudaEvent_t start, stop, untimed;
  float time;
  unsigned flags;
  int greatest;
  ASK(cudaDeviceGetStreamPriorityRange(&number, &greatest));
  VALUE(number);
  VALUE(greatest);
  ASK(cudaStreamCreate(nullptr));
  ASK(cudaStreamCreateWithFlags(&stream, 8));
  ASK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  VALUE((cudaStreamGetPriority(stream, &number), number));
  VALUE((cudaStreamGetFlags(stream, &flags), flags));
  ASK(cudaStreamDestroy(nullptr));
  ASK(cudaStreamDestroy(cudaStreamPerThread));
  ASK(cudaEventCreateWithFlags(&start, 0x100));
  ASK(cudaEventCreateWithFlags(&start, cudaEventInterprocess));
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  ASK(cudaEventRecord(nullptr));
  ASK(cudaEventDestroy(nullptr));
  ASK(cudaEventSynchronize(nullptr));
  ASK(cudaStreamWaitEvent(stream, nullptr));
  ASK(cudaStreamWaitEvent(stream, start, 8));
  ASK(cudaEventQuery(start));
  ASK(cudaEventSynchronize(start));
  ASK(cudaStreamWaitEvent(stream, start));
  ASK(cudaEventElapsedTime(&time, start, stop));
  cudaEventRecord(untimed, stream);
  cudaEventRecord(start, stream);
  cudaStreamSynchronize(stream);
  ASK(cudaEventElapsedTime(&time, start, untimed));
  ASK(cudaEventElapsedTime(nullptr, start, start));
  volatile int* flag = (int*)pinned;
  *flag = 0;
  spin<<<1, 1, 0, stream>>>(flag);
  cudaEventRecord(stop, stream);
  ASK(cudaStreamQuery(stream));
  ASK(cudaEventQuery(stop));
  ASK(cudaEventElapsedTime(&time, start, stop));
  *flag = 1;
  ASK(cudaEventSynchronize(stop));
  ASK(cudaEventElapsedTime(&time, stop, start));
  VALUE(time < 0);
  ASK(cudaLaunchHostFunc(stream, nullptr, nullptr));
  static cudaError_t inCallback;
  ASK(cudaLaunchHostFunc(stream, [](void*) { inCallback = cudaDeviceSynchronize(); }, nullptr));
  ASK(cudaStreamSynchronize(stream));
  VALUE(inCallback);
  ASK(cudaStreamDestroy(stream));
}

static void stickyErrors(bool byAssert) {
  cudaEvent_t event;
  cudaStream_t stream;
  cudaEventCreate(&event);
  if (byAssert) {
    fail<<<1, 1>>>(0);
  } else {
    trap<<<1, 1>>>();
  }
  ASK(cudaDeviceSynchronize());
  VALUE(cudaGetLastError());
  VALUE(cudaPeekAtLastError());
  ASK(cudaMalloc(&p, 16));
  ASK(cudaMemcpy(host, device, 4, kDown));
  ASK(cudaStreamCreate(&stream));
  ASK(cudaEventRecord(event));
  ASK(cudaStreamQuery(0));
  LAUNCH(nothing<<<1, 1>>>());
  ASK(cudaGetDevice(&number));
  ASK(cudaGetDeviceCount(&number));
  ASK(cudaSetDevice(0));
  ASK(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0));
  ASK(cudaFree(device));
  ASK(cudaFreeHost(pinned));
  ASK(cudaEventDestroy(event));
  ASK(cudaDeviceReset());
}

int main(int count, char** arguments) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  const char* mode = count > 1 ? arguments[1] : "";
  if (strcmp(mode, "errors") == 0) {
    for (int code = 0; code < 1000; ++code) {
      const auto error = (cudaError_t)code;
      if (code == 998 || strncmp(cudaGetErrorName(error), "cuda", 4) == 0) {
        printf("%d\t%s\t%s\n", code, cudaGetErrorName(error), cudaGetErrorString(error));
      }
    }
    return 0;
  }
  cudaMalloc(&device, 1024);
  cudaMalloc(&second, 1024);
  cudaMallocHost(&pinned, 1024);
  cudaMallocManaged(&managed, 1024);
  if (*mode != 0) {
    stickyErrors(strcmp(mode, "assert") == 0);
    return 0;
  }
  devices();
  allocations();
  copies();
  launches();
  streams();
  ASK(cudaDeviceReset());
  ASK(cudaMemcpyFromSymbol(&number, table, 4));
  VALUE(number);
  ASK(cudaFree(device));
}
