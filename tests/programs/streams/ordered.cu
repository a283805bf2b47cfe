// Every way in which CUDA orders work. None of it is a race.
#include <cassert>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

constexpr int kCount = 64;
constexpr size_t kBytes = kCount * sizeof(int);

__global__ void set(int* cells, int value) { cells[threadIdx.x] = value; }
__global__ void add(int* cells) { cells[threadIdx.x] += 1; }
__global__ void setEverySecond(int* cells, int first) { cells[2 * threadIdx.x + first] = first; }
__global__ void count(int* total) { atomicAdd(total, 1); }

int *device, *managed, *pinned;
cudaStream_t one, two, loose;
cudaEvent_t event;

int last() {
  int value;
  cudaMemcpy(&value, device + kCount - 1, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

void throughStreamsAndEvents() {
  set<<<1, kCount, 0, one>>>(device, 1);
  add<<<1, kCount>>>(device);
  add<<<1, kCount, 0, two>>>(device);
  cudaEventRecord(event, two);
  cudaStreamWaitEvent(loose, event);
  add<<<1, kCount, 0, loose>>>(device);
  cudaEventRecord(event, loose);
  cudaStreamWaitEvent(0, event);
  add<<<1, kCount, 0, cudaStreamPerThread>>>(device);
  assert(last() == 5);
}

void throughTheHost() {
  set<<<1, kCount, 0, one>>>(managed, 1);
  while (cudaStreamQuery(one) == cudaErrorNotReady) continue;
  managed[0] += 1;
  add<<<1, kCount, 0, loose>>>(managed);
  cudaEventRecord(event, loose);
  while (cudaEventQuery(event) == cudaErrorNotReady) continue;
  assert(managed[0] == 3);
  add<<<1, kCount>>>(managed);
  last();
  assert(managed[0] == 4);
  cudaMemset(pinned, 0, kBytes);
  assert(pinned[1] == 0);
}

void sharingNoBytes() {
  setEverySecond<<<1, kCount / 2, 0, one>>>(device, 0);
  setEverySecond<<<1, kCount / 2, 0, two>>>(device, 1);
  set<<<1, kCount / 2, 0, loose>>>(managed, 7);
  for (int index = kCount / 2; index < kCount; ++index) managed[index] = 8;
  cudaDeviceSynchronize();
  count<<<1, 4, 0, one>>>(device + kCount - 1);
  count<<<1, 4, 0, two>>>(device + kCount - 1);
  assert(last() == 9 && managed[0] == 7);
}

void reusingPageableMemoryAtOnce() {
  std::vector<int> values(kCount, 5);
  add<<<1, kCount, 0, one>>>(managed);
  cudaMemcpyAsync(device, values.data(), kBytes, cudaMemcpyHostToDevice, one);
  values.assign(kCount, 6);
  assert(last() == 5);
}

void allocatingInAStream() {
  int* scratch;
  cudaMallocAsync(&scratch, kBytes, one);
  cudaEventRecord(event, one);
  cudaStreamWaitEvent(two, event);
  set<<<1, kCount, 0, two>>>(scratch, 9);
  cudaMemcpyAsync(device, scratch, kBytes, cudaMemcpyDeviceToDevice, two);
  cudaFreeAsync(scratch, two);
  assert(last() == 9);
}

void throughCallbacks() {
  static std::mutex mutex;
  static std::condition_variable changed;
  static bool done = false;
  set<<<1, kCount, 0, one>>>(pinned, 1);
  cudaLaunchHostFunc(one, [](void*) { pinned[0] *= 10; }, nullptr);
  add<<<1, kCount, 0, one>>>(pinned);
  cudaStreamAddCallback(
      one,
      [](cudaStream_t, cudaError_t status, void*) {
        const std::lock_guard<std::mutex> lock(mutex);
        done = status == cudaSuccess;
        changed.notify_one();
      },
      nullptr, 0);
  std::unique_lock<std::mutex> lock(mutex);
  changed.wait(lock, [] { return done; });
  assert(pinned[0] == 11);
}

void throughHostThreads() {
  set<<<1, kCount>>>(managed, 0);
  std::mutex mutex;
  std::vector<std::thread> threads;
  for (int index = 0; index < 4; ++index) {
    threads.emplace_back([&] {
      const std::lock_guard<std::mutex> lock(mutex);
      add<<<1, kCount, 0, cudaStreamPerThread>>>(managed);
      cudaStreamSynchronize(cudaStreamPerThread);
    });
  }
  for (std::thread& thread : threads) thread.join();
  assert(managed[0] == 4);
}

int main() {
  cudaMalloc(&device, kBytes);
  cudaMallocManaged(&managed, kBytes);
  cudaMallocHost(&pinned, kBytes);
  cudaStreamCreate(&one);
  cudaStreamCreate(&two);
  cudaStreamCreateWithFlags(&loose, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  for (auto test :
       {throughStreamsAndEvents, throughTheHost, sharingNoBytes, reusingPageableMemoryAtOnce,
        allocatingInAStream, throughCallbacks, throughHostThreads}) {
    test();
    assert(cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess);
  }
}
