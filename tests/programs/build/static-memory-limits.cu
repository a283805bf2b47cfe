// The shared memory of a callee counts towards its kernel's; that of another kernel does not.
__constant__ char table[65537];  //~ error build/too-much-static-memory

__device__ int helper() {
    __shared__ int large[8192];  //~ error build/too-much-static-memory
    large[threadIdx.x] = 1;
    return large[threadIdx.x];
}

__global__ void both(int *result) {
    __shared__ int small[4097];
    small[threadIdx.x] = 1;
    *result = small[threadIdx.x] + helper() + table[threadIdx.x];
}

__global__ void full(int *result) {
    __shared__ int all[12288];
    all[threadIdx.x] = 1;
    *result = all[threadIdx.x];
}

int main() {}
