#include <cmath>

#define COUNT 1000
#define THREADS 256
#define BLOCKS (COUNT / THREADS)

__global__ void guarded(int* values, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  values[index] = index;
}

__global__ void unguarded(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

__global__ void strided(int* values, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    values[i] = 0;
}

__global__ void image(int* pixels, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) pixels[y * width + x] = 0;
}

int* allocate(int count) {
  int* values;
  cudaMalloc(&values, count * sizeof(int));
  return values;
}

void roundedDown() {
  int blocks = COUNT / THREADS;
  guarded<<<blocks, THREADS>>>(allocate(COUNT), COUNT);  //~ error launch/grid-too-small
}

void ceilOfIntegers() {
  guarded<<<std::ceil(COUNT / THREADS), THREADS>>>(allocate(COUNT), COUNT);  //~ error launch/grid-too-small
}

void inMacro(int* values) {
  guarded<<<BLOCKS, THREADS>>>(values, COUNT);  //~ error launch/grid-too-small
}

void unknownCount(int* values, int count) {
  guarded<<<count / 128, 128>>>(values, count);  //~ warning launch/grid-too-small
}

void noBlocks(int* values) {
  guarded<<<100 / THREADS, THREADS>>>(values, 100);  //~ error launch/invalid-configuration
}

void twoAxes(int* pixels) {
  const int width = 100, height = 70;
  const dim3 block(16, 16);
  const dim3 grid(width / block.x, height / block.y);
  image<<<grid, block>>>(pixels, width, height);  //~ error launch/grid-too-small
}

// Rounding up alone would overrun the buffer, so this has no fix.
void withoutGuard() {
  unguarded<<<COUNT / THREADS, THREADS>>>(allocate(COUNT));  //~ warning launch/grid-too-small
}

void oneBlock() {
  guarded<<<1, THREADS>>>(allocate(COUNT), COUNT);  //~ warning launch/grid-too-small
}

void correct(int* values, int count) {
  guarded<<<(count + 255) / 256, 256>>>(values, count);
  guarded<<<count / 256 + 1, 256>>>(values, count);
  guarded<<<std::ceil(count / 256.0), 256>>>(values, count);
  guarded<<<1024 / THREADS, THREADS>>>(allocate(1024), 1024);
  strided<<<COUNT / THREADS, THREADS>>>(allocate(COUNT), COUNT);
  unguarded<<<count / 256, 256>>>(allocate(count));
}

void restByRemainder() {
  int* values = allocate(COUNT);
  unguarded<<<COUNT / THREADS, THREADS>>>(values);
  unguarded<<<1, COUNT % THREADS>>>(values + COUNT - COUNT % THREADS);
}

void restByDifference(int* values, int count) {
  const int blocks = count / THREADS, done = blocks * THREADS;
  guarded<<<blocks, THREADS>>>(values, count);
  guarded<<<1, THREADS>>>(values + done, count - done);
}
