//@ says: `cudaStreamWaitEvent(loose, done)` before line
//@ says: call `cudaStreamSynchronize(one)` before line
//@ says: may not have allocated yet
#include <unistd.h>

#include <cstdio>

constexpr int kCount = 64;
constexpr size_t kBytes = kCount * sizeof(int);

__global__ void set(int* cells) { cells[threadIdx.x] = 1; }
__global__ void count(int* total) { atomicAdd(total, 1); }
__global__ void scatter(int* cells) { cells[threadIdx.x * 7 % kCount] = 2; }

int *device, *managed, *pinned;
cudaStream_t one, two, loose;
cudaEvent_t event;

void fillInTheDefaultStream() {
  cudaMemset(device, 0, kBytes);  //~ error race/between-streams
  count<<<1, 4, 0, loose>>>(device);
}

void eventRecordedTooEarly() {
  cudaEventRecord(event, one);
  scatter<<<1, 4, 0, one>>>(device);
  cudaStreamWaitEvent(two, event);
  cudaMemcpyAsync(pinned, device + 21, 4, cudaMemcpyDeviceToHost, two);  //~ error race/between-streams
}

void stagingBufferReused() {
  cudaMemset(pinned, 0, kBytes);
  cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyHostToDevice, one);
  pinned[3] = 1;  //~ error race/host-and-device
}

void sleepingIsNoWait() {
  cudaMemcpyAsync(pinned, device, kBytes, cudaMemcpyDeviceToHost, one);
  usleep(20000);
  cudaStreamSynchronize(two);
  printf("%d\n", pinned[0]);  //~ error race/host-and-device
}

void plainReadOfACounter() {
  managed[0] = 0;
  count<<<1, 4>>>(managed);
  printf("%d\n", managed[0]);  //~ error race/host-and-device
}

void copyOnTheDeviceDoesNotWait() {
  set<<<1, kCount>>>(managed);
  cudaMemcpy(device, device + 1, sizeof(int), cudaMemcpyDeviceToDevice);
  printf("%d\n", managed[5]);  //~ error race/host-and-device
}

void registeredMemory() {
  int* results = new int[kCount];
  cudaHostRegister(results, kBytes, 0);
  cudaMemcpyAsync(results, device, kBytes, cudaMemcpyDeviceToHost, one);
  printf("%d\n", results[5]);  //~ error race/host-and-device
  cudaHostUnregister(results);
  delete[] results;
}

void usedBeforeItsAllocation() {
  int* scratch;
  cudaMallocAsync(&scratch, kBytes, one);  //~ error race/between-streams
  set<<<1, kCount, 0, two>>>(scratch);
  cudaStreamSynchronize(two);
  cudaFreeAsync(scratch, one);
}

void freedDuringItsUse() {
  int* scratch;
  cudaMallocAsync(&scratch, kBytes, one);
  set<<<1, kCount, 0, one>>>(scratch);
  cudaFreeAsync(scratch, two);  //~ error race/between-streams
}

void uploadMayLinger() {
  int zero = 0;
  cudaMemcpy(device, &zero, sizeof zero, cudaMemcpyHostToDevice);  //~ note race/between-streams
  count<<<1, 4, 0, loose>>>(device);
}

int main() {
  cudaMalloc(&device, kBytes);
  cudaMallocManaged(&managed, kBytes);
  cudaMallocHost(&pinned, kBytes);
  cudaStreamCreate(&one);
  cudaStreamCreate(&two);
  cudaStreamCreateWithFlags(&loose, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  for (auto test : {fillInTheDefaultStream, eventRecordedTooEarly, stagingBufferReused, sleepingIsNoWait,
                    plainReadOfACounter, copyOnTheDeviceDoesNotWait, registeredMemory,
                    usedBeforeItsAllocation, freedDuringItsUse, uploadMayLinger}) {
    test();
    cudaDeviceSynchronize();
  }
  // Work that is pending at exit is checked too.
  set<<<1, kCount, 0, one>>>(device);
  cudaMemsetAsync(device, 0, kBytes, two);  //~ error race/between-streams
}
