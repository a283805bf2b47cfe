// A header that is gone hides none of the other mistakes, and causes none.
//@ says: what rests on `cutil_inline.h` was not checked
//@ status: 1
#include <cutil_inline.h>  //~ error build/retired-header

texture<float, 1> image;  //~ error build/removed-api

void clear(float *cells) { cells[threadIdx.x] = 0; }

__global__ void sample(float *cells) {
    cells[0] = tex1Dfetch(image, 0);
    cells[1] = __shfl(cells[0], 0);  //~ error build/removed-api
}

int main() {
    StopWatch timer;
    cutCreateTimer(&timer);
    float *cells;
    cutilSafeCall(cudaMalloc(&cells, 32 * sizeof(float)));
    clear<<<1, 32>>>(cells);  //~ error build/launch-of-non-kernel
    sample<<<1, 2048>>>(cells);  //~ error launch/invalid-configuration
    cutilCheckMsg("launch");
    cudaDeviceProp properties;
    return properties.clockRate;  //~ error build/removed-api
}
