#include <chrono>
#include <cstdio>
#include <numeric>

#define CHECK(call)                 \
  do {                              \
    if ((call) != cudaSuccess) abort(); \
  } while (0)

struct Particle {
  float position, mass;
};

__global__ void fill(int* values) { values[threadIdx.x] = 1; }
__global__ void move(Particle* particles) { particles[threadIdx.x].position = particles[threadIdx.x].mass; }

template <class T>
T* managed(int count) {
  T* values;
  cudaMallocManaged(&values, count * sizeof(T));
  return values;
}

void afterLaunch() {
  int* values = managed<int>(32);
  fill<<<1, 32>>>(values);  // returns at once
  cudaGetLastError();
  for (int i = 0; i < 32; ++i) printf("%d\n", values[i]);  //~ error race/host-and-device
}

void afterAsyncCopy(const int* device, cudaStream_t stream) {
  int* pinned;
  cudaMallocHost(&pinned, sizeof(int));
  cudaMemcpyAsync(pinned, device, sizeof(int), cudaMemcpyDeviceToHost, stream);
  printf("%d\n", *pinned);  //~ error race/host-and-device
}

void refillsTooSoon(int* device, cudaStream_t stream) {
  int* pinned;
  cudaMallocHost(&pinned, sizeof(int));
  cudaMemcpyAsync(device, pinned, sizeof(int), cudaMemcpyHostToDevice, stream);
  *pinned = 2;  //~ error race/host-and-device
}

void timed(cudaEvent_t start, cudaEvent_t stop) {
  float time;
  cudaEventRecord(start);
  cudaEventRecord(stop);
  cudaEventSynchronize(start);
  CHECK(cudaEventElapsedTime(&time, start, stop));  //~ error api/event-not-ready
}

int inAlgorithm() {
  int* values = managed<int>(32);
  fill<<<1, 32>>>(values);
  std::chrono::steady_clock::now().time_since_epoch();
  return std::accumulate(values, values + 32, 0);  //~ error race/host-and-device
}

void wrongStream() {
  int *left = managed<int>(32), *right = managed<int>(32);
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  fill<<<1, 32, 0, first>>>(left);
  fill<<<1, 32, 0, second>>>(right);
  cudaStreamSynchronize(first);
  printf("%d\n", left[0]);
  printf("%d\n", right[0]);  //~ error race/host-and-device
}

void waitElsewhere();

void correct(cudaEvent_t start, cudaEvent_t stop, int* device) {
  int* values = managed<int>(64);
  Particle* particles = managed<Particle>(32);
  fill<<<1, 32>>>(values);
  move<<<1, 32>>>(particles);
  values[40] = 0;
  for (int i = 0; i < 32; ++i) printf("%f\n", particles[i].mass);
  cudaDeviceSynchronize();
  printf("%d\n", values[0]);
  fill<<<1, 32>>>(values);
  waitElsewhere();
  printf("%d\n", values[0]);

  float time;
  cudaEventRecord(stop);
  cudaMemcpy(&time, device, sizeof time, cudaMemcpyDeviceToHost);
  cudaEventElapsedTime(&time, start, stop);
  cudaEventRecord(stop);
  while (cudaEventElapsedTime(&time, start, stop) == cudaErrorNotReady) {
  }
}
