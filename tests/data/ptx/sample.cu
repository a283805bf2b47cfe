// Compiled to PTX and fatbins for the parser's tests, which know its line numbers.
struct Cell {
  float weight;
  int links[3];
};
typedef short Row[4];

__constant__ float coefficients[3] = {1, 2, 4};
__device__ int counter;
__device__ int* counterAddress = &counter + 1;
__managed__ Row rows[2];

__device__ __forceinline__ void store(volatile int* place, int value) { *place = value; }

__device__ __forceinline__ void storeNext(int* place, int value) {
  int pair[2] = {value, counter};
  store(place + 1, pair[value & 1]);
}

extern "C" __global__ void sample(int* __restrict__ out, const Cell* cells, float (*grid)[8], int n) {
  __shared__ double tile[4][8];
  extern __shared__ char extra[];
  int history[5];
  int index = threadIdx.x * n;
  history[index] = cells[index].links[n] + extra[n] + rows[n][1] + *counterAddress;
  tile[n][index] = coefficients[index] + grid[n][index];
  __syncthreads();
  storeNext(out, history[n] + (int)tile[index][n]);
}
