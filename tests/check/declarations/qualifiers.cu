// Each missing qualifier has one right answer, and all that follows from it is one finding.
#include <cmath>
#include <cstdio>

void fill(int *cells) {
    __shared__ int tile[32];
    tile[threadIdx.x] = blockIdx.x;
    __syncthreads();
    atomicAdd(cells, tile[0]);
}

void later(int *cells);

__global__ void earlier(int *cells);
void earlier(int *cells) { cells[threadIdx.x] = 2; }  //~ error build/prototype-mismatch

__device__ void mistaken(int *cells) { cells[threadIdx.x] = 3; }

template <typename T>
static void generic(T *cells) { cells[threadIdx.x] = 4; }

float root(float value);
float root(float value) { return sqrtf(value); }

int lane() { return threadIdx.x % 32; }

struct Point {
    int x;
    int doubled() const { return 2 * x; }
};

__device__ int pairs(int count) { return count * (count - 1) / 2; }

__host__ __device__ int onBothSides(int value) { return value + 1; }

__global__ void useHelpers(int *cells, Point point) {
    cells[0] = root(4);  //~ error build/host-function-on-device
    cells[1] = root(9);
    cells[2] = lane();  //~ error build/host-function-on-device
    cells[3] = point.doubled();  //~ error build/host-function-on-device
    cells[4] = pairs(onBothSides(3));
}

void launch(int *cells) {
    fill<<<1, 32>>>(cells);  //~ error build/launch-of-non-kernel
    fill<<<2, 32>>>(cells);
    later<<<1, 32>>>(cells);  //~ error build/prototype-mismatch
    mistaken<<<1, 32>>>(cells);  //~ error build/launch-of-non-kernel
    generic<<<1, 32>>>(cells);  //~ error build/launch-of-non-kernel
    printf("%d\n", pairs(onBothSides(3)));  //~ error build/device-function-on-host
    cudaThreadSynchronize();  //~ error build/removed-api
    cudaThreadSynchronize();
}

__global__ void later(int *cells) { cells[threadIdx.x] = 1; }
