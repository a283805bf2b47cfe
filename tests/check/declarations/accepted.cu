// nvcc takes all of this with no other header, and so must the analyzer.
#include <omp.h>

__managed__ int total;

__global__ void gather(const float *in, float *out, int count) {
    int index = min(blockIdx.x * blockDim.x + threadIdx.x, unsigned(count - 1));
    __stcs(out + index, __ldcs(in + index) + __ldg(in + index) + rsqrtf(2.0f) + max(1.0f, 2.0));
    __nanosleep(10);
    atomicAdd(&total, __reduce_add_sync(0xffffffff, index) + __popc(__activemask()));
    __syncwarp();
}

__host__ __device__ float clamped(float value) { return max(0.0f, min(value, 1.0f)); }

void launch(const float *in, float *out, size_t count) {
    clock_t start = clock();
    int cleared[count] = {0};
    gather<<<min(count, size_t(64)), max(32, 64)>>>(in, out, count);
    gather << <1, 32 >> > (in, out, count);
    cudaDeviceSynchronize();
    if (isfinite(1.0f)) total = int(start + strlen("text") + clamped(sqrt(2.0f)));
}
