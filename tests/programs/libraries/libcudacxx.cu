// libcu++'s atomics, semaphores, latches and barriers, each guarding plain data.
#include <cassert>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/semaphore>
#include <new>

constexpr int kBlocks = 4;
constexpr int kThreads = 70;
constexpr int kAll = kBlocks * kThreads;
constexpr auto kDevice = cuda::thread_scope_device;

struct State {
  cuda::atomic<int, kDevice> sum{0};
  cuda::atomic<float, kDevice> halves{0};
  cuda::atomic<unsigned char, kDevice> small{0};
  cuda::atomic<short, kDevice> largest{0};
  cuda::std::atomic<long long> wide{0};
  cuda::atomic<int, kDevice> turn{0};
  cuda::std::atomic_flag busy{};
  cuda::binary_semaphore<kDevice> lock{1};
  cuda::counting_semaphore<kDevice, kAll> filled{0};
  cuda::latch<kDevice> written{kAll};
  cuda::barrier<kDevice> phase{kAll};
  int relayed = 0;
  int underFlag = 0;
  int underLock = 0;
  int message;
  int cells[kAll];
};

__device__ int rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void construct(State* state) { new (state) State; }

__global__ void count(State* state) {
  __shared__ int own;
  if (threadIdx.x == 0) own = 0;
  __syncthreads();
  cuda::atomic_ref<int, cuda::thread_scope_block>(own).fetch_add(1, cuda::memory_order_relaxed);
  __syncthreads();
  if (threadIdx.x == 0) state->sum += own;
  state->halves.fetch_add(0.5f);
  state->small.fetch_add(1, cuda::memory_order_relaxed);
  state->largest.fetch_max(rank());
  long long seen = state->wide.load();
  while (!state->wide.compare_exchange_weak(seen, seen + (1LL << 32))) {
  }
}

// The last block goes first.
__global__ void relay(State* state) {
  const int place = gridDim.x - 1 - blockIdx.x;
  for (int seen; (seen = state->turn.load(cuda::memory_order_acquire)) != place;) {
    state->turn.wait(seen);
  }
  state->relayed = state->relayed * 10 + blockIdx.x;
  state->turn.store(place + 1, cuda::memory_order_release);
  state->turn.notify_all();
}

__global__ void exclude(State* state) {
  while (state->busy.test_and_set(cuda::memory_order_acquire)) {
  }
  ++state->underFlag;
  state->busy.clear(cuda::memory_order_release);
  state->lock.acquire();
  ++state->underLock;
  state->lock.release();
}

__global__ void meet(State* state) {
  if (rank() == kAll - 1) {
    state->message = 42;
    state->filled.release(kAll);
  }
  state->filled.acquire();
  const int other = (rank() + kThreads) % kAll;
  state->cells[rank()] = state->message + rank();
  state->written.arrive_and_wait();
  const int seen = state->cells[other];
  assert(seen == 42 + other);
  state->phase.arrive_and_wait();
  state->cells[rank()] = -rank();
  state->phase.arrive_and_wait();
  assert(state->cells[other] == -other);
}

__global__ void verify(State* state) {
  assert(state->sum == kAll && state->halves == kAll / 2 && state->small == kAll % 256);
  assert(state->largest == kAll - 1 && state->wide == (1LL << 32) * kAll);
  assert(state->relayed == 3210 && state->underFlag == kAll && state->underLock == kAll);
}

int main() {
  State* state;
  cudaMalloc(&state, sizeof(State));
  construct<<<1, 1>>>(state);
  count<<<kBlocks, kThreads>>>(state);
  relay<<<kBlocks, 1>>>(state);
  exclude<<<kBlocks, kThreads>>>(state);
  meet<<<kBlocks, kThreads>>>(state);
  verify<<<1, 1>>>(state);
  assert(cudaDeviceSynchronize() == cudaSuccess);
  cudaFree(state);
}
