#include <cstdlib>
#include <vector>

struct Series {
  float* values;
  int count;
};

__global__ void fromStack(float* out) { out[threadIdx.x] = 0; }  //~ error memory/host-pointer-in-kernel
__global__ void fromVector(float* out) { out[threadIdx.x] = 0; }  //~ error memory/host-pointer-in-kernel
__global__ void fromMember(Series series) { series.values[0] = 0; }  //~ error memory/host-pointer-in-kernel
__global__ void countInto(int* total) { atomicAdd(total, 1); }  //~ error memory/host-pointer-in-kernel
__global__ void fromNull(float* out) { out[threadIdx.x] = 0; }  //~ error memory/null-pointer
__global__ void fromUnset(float* out) { out[threadIdx.x] = 0; }  //~ error memory/wild-pointer

__global__ void withoutSize() {
  extern __shared__ int tile[];
  tile[threadIdx.x] = 0;  //~ error memory/out-of-bounds
}

__global__ void sizedInElements() {
  extern __shared__ int tile[];
  tile[threadIdx.x] = 0;  //~ error memory/out-of-bounds
}

void wrong() {
  float local[32];
  std::vector<float> vector(32);
  int total = 0;
  float* null = nullptr;
  float* unset;
  fromStack<<<1, 32>>>(local);
  fromVector<<<1, 32>>>(vector.data());
  fromMember<<<1, 1>>>(Series{(float*)malloc(sizeof(float)), 1});
  countInto<<<1, 32>>>(&total);
  fromNull<<<1, 32>>>(null);
  fromUnset<<<1, 32>>>(unset);
  withoutSize<<<1, 32>>>();
  sizedInElements<<<1, 32, 32>>>();
}

__device__ void clear(float* scratch) { scratch[0] = 0; }

__global__ void careful(float* out, const float* bias, float* log, bool logs, const void* tag) {
  extern __shared__ int tile[];
  float scratch[1];
  clear(scratch);
  tile[threadIdx.x] = bias != nullptr ? bias[threadIdx.x] : scratch[0];
  out[threadIdx.x] = tile[threadIdx.x];
  if (logs) log[threadIdx.x] = 1;
}

void correct(bool logs) {
  float* registered = (float*)malloc(32 * sizeof(float));
  cudaHostRegister(registered, 32 * sizeof(float), cudaHostRegisterDefault);
  careful<<<1, 32, 32 * sizeof(float)>>>(registered, nullptr, nullptr, logs, &logs);
}
