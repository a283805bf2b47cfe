//@ options: --optimized -std=c++20 --extended-lambda --default-stream per-thread -DWIDTH=32
//@ options: -arch=sm_90 -O3 -Xcompiler -fopenmp -lcudart -lcurand
#include <omp.h>

#if defined(__CUDACC_DEBUG__) || !defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || __cplusplus < 202002L
#error an option was lost
#endif

template <typename Function> __global__ void each(Function function) { function(threadIdx.x); }

int main() {
    int *cells, last = 0;
    cudaMalloc(&cells, WIDTH * sizeof(int));
    each<<<1, WIDTH>>>([=] __device__(int index) { cells[index] = index; });
    cudaMemcpy(&last, cells + WIDTH - 1, sizeof last, cudaMemcpyDeviceToHost);
    cudaFree(cells);
    return last == WIDTH - 1 && omp_get_max_threads() > 0 ? 0 : 4;
}
