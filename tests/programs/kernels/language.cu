// C++ features in device code. Each kernel checks its own results.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cassert>
#include <cstring>

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ bool isOdd(int n);
__device__ bool isEven(int n) { return n == 0 || isOdd(n - 1); }
__device__ bool isOdd(int n) { return n != 0 && isEven(n - 1); }
// Each level hands the next a pointer into its own frame.
__device__ int sumOfFrames(const int* outer, int depth) {
  const int own[2] = {*outer + depth, depth};
  return depth == 0 ? own[0] : sumOfFrames(own, depth - 1) + own[1];
}

__global__ void recursion() {
  const int n = threadIdx.x % 11;
  int expected = 0;
  for (int i = 0, next = 1; i < n; ++i) expected = (next += expected) - expected;
  assert(fibonacci(n) == expected);
  assert(isEven(threadIdx.x) == (threadIdx.x % 2 == 0));
  assert(sumOfFrames(&n, n) == n + n * (n + 1));
}

__device__ int twice(int value) { return 2 * value; }
__device__ int negated(int value) { return -value; }
__device__ int (*operations[])(int) = {twice, negated};

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area() const = 0;
};
struct Named {
  __device__ virtual char initial() const { return '?'; }
};
struct Square : Shape {
  int side;
  __device__ explicit Square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
};
struct Strip : Named, Shape {
  int* length;
  __device__ explicit Strip(int length) : length(new int[1]{length}) {}
  __device__ ~Strip() override { delete[] length; }
  __device__ int area() const override { return *length; }
  __device__ char initial() const override { return 's'; }
};
__device__ Shape* shapes[70];

__global__ void makeShapes() {
  const int i = threadIdx.x;
  assert(operations[i % 2](i) == (i % 2 == 0 ? 2 * i : -i));
  shapes[i] = i % 3 == 0 ? static_cast<Shape*>(new Square(i)) : new Strip(i);
}

__global__ void useShapes() {
  const int i = blockDim.x - 1 - threadIdx.x;
  assert(shapes[i]->area() == (i % 3 == 0 ? i * i : i));
  if (i % 3 != 0) assert(static_cast<Strip*>(shapes[i])->initial() == 's');
  delete shapes[i];
  assert(malloc(size_t{1} << 30) == nullptr);
}

struct Padded {
  char tag;
  double weight;
  unsigned kind : 3;
  int level : 9;
  unsigned neverSet : 7;
  bool last;
};

__device__ __noinline__ Padded made(int i) {
  Padded padded;
  padded.tag = 'a' + i % 26;
  padded.weight = i / 4.0;
  padded.kind = i % 8;
  padded.level = -i;
  padded.last = i == 69;
  return padded;
}

__global__ void writePadded(Padded* whole, Padded* piecemeal) {
  __shared__ Padded staged[70];
  const int i = threadIdx.x;
  staged[i] = made(i);
  __syncthreads();
  memcpy(&whole[69 - i], &staged[69 - i], sizeof(Padded));
  piecemeal[i].kind = i % 8;
  piecemeal[i].level = -i;
}

__global__ void readPadded(const Padded* whole, Padded* piecemeal) {
  const int i = threadIdx.x;
  const Padded copy = whole[i];
  assert(copy.tag == 'a' + i % 26 && copy.weight == i / 4.0 && copy.last == (i == 69));
  assert(copy.kind == piecemeal[i].kind && copy.level == -i && ++piecemeal[i].level == 1 - i);
}

__constant__ int primes[6] = {2, 3, 5, 7, 11, 13};
__constant__ float scale;

__device__ __noinline__ int chosen(int key) {
  int result = 0;
  switch (key) {
    case 0: return 10;
    case 1: result = 5; [[fallthrough]];
    case 2: result += 7; break;
    case 3: return primes[key];
    case 4: result = -1; break;
    case 5: return primes[key] * scale;
    default: result = key;
  }
  return result;
}

__global__ void tables() {
  const int expected[] = {10, 12, 7, 7, -1, 26, 6, 7};
  assert(chosen(threadIdx.x % 8) == expected[threadIdx.x % 8]);
  short large[3000];
  for (int i = 0; i < 3000; ++i) large[(i * 7 + threadIdx.x) % 3000] = i;
  int sum = 0;
  for (const short each : large) sum += each;
  assert(sum == 2999 * 1500);
}

__global__ void narrowFloats() {
  const float i = threadIdx.x;
  const __half2 pair = __hfma2(__floats2half2_rn(i, -i), __float2half2_rn(0.5f), {1.0f, 2.0f});
  assert(__low2float(pair) == i / 2 + 1 && __high2float(pair) == 2 - i / 2);
  assert(__half2float(__float2half(2049.0f)) == 2048 && __hisinf(__float2half(1e6f)));
  assert(__half(i) / __half(4.0f) == __half(i / 4) && hsqrt(__half(9.0f)) == __half(3.0f));
  const __nv_bfloat16 big = __float2bfloat16(257.0f);
  assert(__bfloat162float(big) == 256 && __bfloat162float(big * __nv_bfloat16(i)) == 256 * i);
  __half2 halfSet;
  halfSet.x = i;
  assert(__low2float(__shfl_xor_sync(0xffffffff, halfSet, 1)) == (threadIdx.x ^ 1));
}

int main() {
  recursion<<<2, 70>>>();
  makeShapes<<<1, 70>>>();
  useShapes<<<1, 70>>>();
  Padded* padded;
  cudaMalloc(&padded, 140 * sizeof(Padded));
  writePadded<<<1, 70>>>(padded, padded + 70);
  readPadded<<<1, 70>>>(padded, padded + 70);
  const float two = 2;
  cudaMemcpyToSymbol(scale, &two, sizeof two);
  tables<<<1, 70>>>();
  narrowFloats<<<1, 64>>>();
  assert(cudaDeviceSynchronize() == cudaSuccess);
  cudaFree(padded);
}
