// Each kernel waits for the other, a second thread for both, and the main thread for that one.
#include <cassert>
#include <thread>

__global__ void awaitThenRaise(volatile int* awaited, volatile int* raised) {
  while (*awaited == 0) continue;  //~ error sync/deadlock
  *raised = 1;
}

int main() {
  int* flags;
  cudaMalloc(&flags, 2 * sizeof(int));
  cudaMemset(flags, 0, 2 * sizeof(int));
  cudaStream_t one, two;
  cudaStreamCreate(&one);
  cudaStreamCreate(&two);
  awaitThenRaise<<<1, 1, 0, one>>>(flags, flags + 1);
  awaitThenRaise<<<1, 1, 0, two>>>(flags + 1, flags);
  std::thread([] { assert(cudaDeviceSynchronize() == cudaErrorLaunchTimeout); }).join();
}
