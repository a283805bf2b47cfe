// One overrun for each cause that the help tells apart.
//@ options: --jobs 1
#include <initializer_list>

__device__ int rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void noDynamicSize() {
  extern __shared__ float staged[];
  staged[threadIdx.x] = 0;  //~ error memory/out-of-bounds
}

__global__ void smallDynamicSize() {
  extern __shared__ float staged[];
  staged[2 * threadIdx.x + 1] = 0;  //~ error memory/out-of-bounds
}

__global__ void unsignedNeighbour(float* cells) {
  cells[threadIdx.x - 1] = 0;  //~ error memory/out-of-bounds
}

__global__ void signedNeighbour(float* cells) {
  cells[rank() - 1] = 0;  //~ error memory/out-of-bounds
}

__global__ void countForBytes(float* cells) {
  cells[rank()] = 0;  //~ error memory/out-of-bounds
}

__global__ void sizeOfPointer(float* cells) {
  cells[rank()] = 0;  //~ error memory/out-of-bounds
}

__global__ void pitchInElements(float* image, size_t pitch) {
  image[blockIdx.x * pitch + threadIdx.x] = 0;  //~ error memory/out-of-bounds
}

__global__ void smallTile() {
  __shared__ int tile[32];
  tile[threadIdx.x] = 0;  //~ error memory/out-of-bounds
}

__global__ void noGuard(float* cells) {
  cells[rank()] = 0;  //~ error memory/out-of-bounds
}

__global__ void noGuardInTwoDimensions(float* cells, int width) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (rank() < width) cells[row * width + rank()] = 0;  //~ error memory/out-of-bounds
}

__global__ void oneTooFar(int last) {
  int window[4];
  for (int i = 0; i <= last; ++i) window[i] = i;  //~ error memory/out-of-bounds
}

__global__ void overflowedIndex(float* cells, int row, int width) {
  cells[row * width] = 0;  //~ error memory/out-of-bounds
}

__global__ void wrongStride(float* cells) {
  cells[3 * rank() + 2] = 0;  //~ error memory/out-of-bounds
}

int main() {
  float *hundred, *inElements, *pointerSized, *pitched;
  size_t pitch;
  cudaMalloc(&hundred, 100 * sizeof(float));
  cudaMalloc(&inElements, 100);
  cudaMalloc(&pointerSized, sizeof(pointerSized));
  cudaMallocPitch(&pitched, &pitch, 10 * sizeof(float), 6);
  noDynamicSize<<<1, 32>>>();
  smallDynamicSize<<<1, 32, 32 * sizeof(float)>>>();
  unsignedNeighbour<<<1, 32>>>(hundred);
  signedNeighbour<<<1, 32>>>(hundred);
  countForBytes<<<1, 100>>>(inElements);
  sizeOfPointer<<<1, 100>>>(pointerSized);
  pitchInElements<<<6, 10>>>(pitched, pitch);
  smallTile<<<32, 64>>>();
  noGuard<<<2, 64>>>(hundred);
  noGuardInTwoDimensions<<<dim3(2, 2), dim3(8, 8)>>>(hundred, 10);
  oneTooFar<<<1, 1>>>(4);
  overflowedIndex<<<1, 1>>>(hundred, 50000, 50000);
  wrongStride<<<1, 100>>>(hundred);
  for (float* each : {hundred, inElements, pointerSized, pitched}) cudaFree(each);
}
