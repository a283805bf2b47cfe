// Undefined bytes reach the host in every way that must stay quiet.
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

struct Padded {
  char tag;
  double value;
};

volatile int sink;

void copyUndefinedTo(void* target, size_t bytes) {
  void* fresh;
  cudaMalloc(&fresh, bytes);
  cudaMemcpy(target, fresh, bytes, cudaMemcpyDeviceToHost);
  cudaFree(fresh);
}

__global__ void setFields(Padded* out) {
  out[threadIdx.x].tag = 'a';
  out[threadIdx.x].value = threadIdx.x;
}

void paddingAndGrowth() {
  Padded* device;
  cudaMalloc(&device, 16 * sizeof(Padded));
  setFields<<<1, 8>>>(device);
  std::vector<Padded> items(16);
  cudaMemcpy(items.data(), device, 16 * sizeof(Padded), cudaMemcpyDeviceToHost);
  items.resize(1000);
  std::swap(items[1], items[12]);
  assert(items[12].tag == 'a' && items[12].value == 1 && items[7].value == 7);
  cudaFree(device);
}

// read() is not instrumented, and some of its bytes equal those that it replaces.
void overwriteUnseen(unsigned char* bytes, size_t size) {
  std::vector<unsigned char> noise(size);
  std::generate(noise.begin(), noise.end(), std::mt19937(1));
  int ends[2];
  assert(pipe(ends) == 0 && write(ends[1], noise.data(), size) == ssize_t(size));
  assert(read(ends[0], bytes, size) == ssize_t(size));
  for (size_t i = 0; i < size; ++i) assert(bytes[i] == noise[i]);
}

__global__ void addUp(const unsigned char* bytes, unsigned* sum) {
  atomicAdd(sum, bytes[blockIdx.x * blockDim.x + threadIdx.x]);
}

void unseenWriters() {
  std::vector<unsigned char> pageable(8192);
  copyUndefinedTo(pageable.data(), pageable.size());
  overwriteUnseen(pageable.data(), 8001);

  unsigned char* managed;
  unsigned* sum;
  cudaMallocManaged(&managed, 8192);
  cudaMallocManaged(&sum, sizeof *sum);
  overwriteUnseen(managed, 4096);
  sscanf("0", "%u", sum);
  addUp<<<16, 256>>>(managed, sum);
  cudaDeviceSynchronize();
  for (int i = 0; i < 4096; ++i) *sum -= managed[i];
  assert(*sum == 0);
  cudaFree(managed);
  cudaFree(sum);

  int zero;
  copyUndefinedTo(&zero, sizeof zero);
  sscanf("0", "%d", &zero);
  assert(zero == 0);
}

void storesOfEveryValue() {
  for (int value = 0; value < 256; ++value) {
    unsigned char bytes[32];
    copyUndefinedTo(bytes, sizeof bytes);
    bytes[13] = value;
    assert(bytes[13] == value);
  }
}

void leaveMarksOnTheStack() {
  int dead[256];
  copyUndefinedTo(dead, sizeof dead);
}

void copyFromTheSameStack() {
  int other[256], copy[256];
  for (int i = 0; i < 256; ++i) copy[i] = other[i];
  sink = sizeof copy;
}

void copyInChunks() {
  int* device;
  cudaMalloc(&device, 64 * sizeof(int));
  cudaMemset(device, 0, 64 * sizeof(int));
  int* host = new int[64];
  for (int i = 0; i < 64; i += 16) {
    cudaMemcpy(host + i, device + i, 16 * sizeof(int), cudaMemcpyDeviceToHost);
    errno = EDOM;
    assert(host[i + 15] == 0 && errno == EDOM);
  }
  delete[] host;
  cudaFree(device);
}

int main() {
  paddingAndGrowth();
  unseenWriters();
  std::thread(storesOfEveryValue).join();
  leaveMarksOnTheStack();
  copyFromTheSameStack();
  copyInChunks();
}
