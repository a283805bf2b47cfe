#include <cutil.h>  //~ error build/retired-header
#include <helper_cuda.h>  //~ error build/missing-header

void clear(int *cells) { cells[threadIdx.x] = 0; }

int main() {
    int *cells;
    checkCudaErrors(cudaMalloc(&cells, 128));
    clear<<<1, 32>>>(cells);  //~ error build/launch-of-non-kernel
}
