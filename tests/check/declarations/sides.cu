// Mistakes across execution spaces that have no single mend.
#include <cstdlib>
#include <iostream>
#include <vector>

int hostLimit = 4;
const int kLimit = 4;
__device__ int deviceCount;
__constant__ float weights[4];
__managed__ int shared;

int noisy() { return rand(); }

__global__ int answer() { return threadIdx.x; }  //~ error build/kernel-declaration

__global__ void idle(int *cells) { cells[0] = kLimit + sizeof hostLimit + deviceCount + shared; }

__global__ void reachOut(int *cells, std::vector<int> *values) {
    cells[0] = hostLimit;  //~ error build/variable-on-wrong-side
    cells[1] = noisy();  //~ error build/host-function-on-device
    cells[2] = values->size();  //~ error build/host-function-on-device
    std::cout << cells[0];  //~ error build/host-function-on-device
    weights[0] = 1;  //~ error build/variable-on-wrong-side
    idle(cells);  //~ error build/kernel-not-launched
}

void neverLaunched(int *cells) {
    cells[threadIdx.x] = 0;  //~ error build/device-function-on-host
    cells[blockIdx.x] = 1;
}

int main() {
    int *cells;
    cudaMalloc(&cells, 4 * sizeof(int));
    idle(cells);  //~ error build/kernel-not-launched
    answer<<<1, 1>>>();
    deviceCount = 1;  //~ warning build/variable-on-wrong-side
    shared = min(1, max(2, 3));
    cudaMemcpyToSymbol(deviceCount, &hostLimit, sizeof deviceCount);
}
