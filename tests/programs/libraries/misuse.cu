// The allowances made for libraries' own habits must not hide the user's mistakes.
#include <thrust/device_ptr.h>
#include <thrust/extrema.h>
#include <thrust/functional.h>
#include <thrust/transform.h>

#include <cub/block/block_reduce.cuh>

using Reduce = cub::BlockReduce<int, 64>;
struct Larger {
  __device__ int operator()(int left, int right) const { return left < right ? right : left; }  //~ error uninit/local-variable
};

__global__ void reusesStorage(int* out) {
  __shared__ Reduce::TempStorage storage;
  const int first = Reduce(storage).Sum(1);  //~ error race/shared-memory
  const int second = Reduce(storage).Sum(2);
  if (threadIdx.x == 0) *out = first + second;
}

__global__ void reducesUnsetValues(int* out) {
  __shared__ Reduce::TempStorage storage;
  int own;
  if (threadIdx.x < 40) own = threadIdx.x;
  const int largest = Reduce(storage).Reduce(own, Larger());
  if (threadIdx.x == 0) *out = largest;
}

int main() {
  constexpr int kCount = 5000;
  int* raw;
  cudaMalloc(&raw, kCount * sizeof(int));
  const thrust::device_ptr<int> cells(raw);
  thrust::max_element(cells, cells + kCount);  //~ error uninit/device-memory
  cudaMemset(raw, 1, kCount * sizeof(int));
  thrust::transform(cells + 1, cells + kCount, cells, cuda::std::negate<int>());  //~ error race/global-memory
  reusesStorage<<<1, 64>>>(raw);
  reducesUnsetValues<<<1, 64>>>(raw);
  cudaFree(raw);
}
