// Kernels that wait for the host or for another stream make progress, and their data is ordered.
#include <atomic>
#include <cassert>
#include <chrono>
#include <thread>

__global__ void await(volatile int* flag) {
  while (*flag == 0) continue;
  __threadfence_system();
}
__global__ void raise(volatile int* flag) {
  __threadfence_system();
  *flag = 1;
}
__global__ void takeTurns(volatile int* turn, int first) {
  for (int mine = first; mine < 40; mine += 2) {
    while (*turn != mine) continue;
    __threadfence();
    *turn = mine + 1;
  }
}
__global__ void twice(int* value) { *value *= 2; }

int *flag, *value;
cudaStream_t one, two;

void hostToKernel() {
  await<<<1, 1, 0, one>>>(flag);
  twice<<<1, 1, 0, one>>>(value);
  assert(cudaStreamQuery(one) == cudaErrorNotReady);
  *value = 5;
  std::atomic_thread_fence(std::memory_order_release);
  *static_cast<volatile int*>(flag) = 1;
  cudaStreamSynchronize(one);
  assert(*value == 10);
}

void kernelToHost() {
  twice<<<1, 1, 0, one>>>(value);
  raise<<<1, 1, 0, one>>>(flag);
  volatile int* polled = flag;
  while (*polled == 0) continue;
  assert(*value == 2);
}

void streamToStream() {
  await<<<1, 1, 0, one>>>(flag);
  twice<<<1, 1, 0, one>>>(value);
  twice<<<1, 1, 0, two>>>(value);
  raise<<<1, 1, 0, two>>>(flag);
  cudaStreamSynchronize(one);
  assert(*value == 4);
}

void backAndForth() {
  takeTurns<<<1, 1, 0, one>>>(flag, 1);
  takeTurns<<<1, 1, 0, two>>>(flag, 0);
  cudaDeviceSynchronize();
  assert(*flag == 40);
}

void fillToKernel() {
  await<<<1, 1, 0, one>>>(flag);
  cudaMemsetAsync(flag, 1, sizeof(int), two);
}

void slowThreadToKernel() {
  await<<<1, 1, 0, one>>>(flag);
  std::thread late([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(800));
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
  });
  cudaStreamSynchronize(one);
  late.join();
}

int main() {
  cudaMallocHost(&flag, sizeof(int));
  cudaMallocHost(&value, sizeof(int));
  cudaStreamCreate(&one);
  cudaStreamCreate(&two);
  for (auto test : {hostToKernel, kernelToHost, streamToStream, backAndForth, fillToKernel,
                    slowThreadToKernel}) {
    *flag = 0;
    *value = 1;
    test();
    assert(cudaDeviceSynchronize() == cudaSuccess);
  }
}
