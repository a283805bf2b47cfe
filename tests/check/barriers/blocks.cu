__device__ void meet() { __syncthreads(); }  //~ error sync/divergent-barrier

__global__ void guarded(int *cells, int count) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) {
        cells[index] = 1;
        __syncthreads();  //~ error sync/divergent-barrier
    }
    __syncthreads();
}

// The same, but every thread of its launch is within the count.
__global__ void guardedEvenly(int *cells, int count) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) {
        cells[index] = 1;
        __syncthreads();
    }
    __syncthreads();
}

template <int Size>
__global__ void reduce(int *cells) {
    for (int half = Size / 2; half > 0; half >>= 1) {
        if (threadIdx.x < half) {
            cells[threadIdx.x] += cells[threadIdx.x + half];
            __syncthreads();  //~ error sync/divergent-barrier
        }
    }
    __syncthreads();
}

__global__ void reduceRightly(int *cells) {
    for (int half = blockDim.x / 2; half > 0; half >>= 1) {
        if (threadIdx.x < half) cells[threadIdx.x] += cells[threadIdx.x + half];
        __syncthreads();
    }
    __syncthreads();
}

__global__ void unevenLoop(int *cells, int count) {
    for (int index = threadIdx.x; index < count; index += blockDim.x) {
        cells[index] = 1;
        meet();
    }
    __syncthreads();
}

__global__ void leavesEarly(int *cells, int count) {
    if (threadIdx.x >= count) return;
    cells[threadIdx.x] = 1;
    __syncthreads();
}

__device__ void agree(int &value) { value = 0; }

__global__ void sameForTheBlock(int *cells) {
    int choice = threadIdx.x;
    agree(choice);
    if (blockIdx.x == 1) __syncthreads();
    if (threadIdx.x / 64 == 0) __syncthreads();
    if (choice == 0) __syncthreads();
    if (cells[0] > 0) __syncthreads();
    __syncthreads();
}

// With no launch in sight, it is only very likely.
__global__ void launchedElsewhere(int *cells) {
    if (threadIdx.x == 0) {
        cells[0] = 1;
        __syncthreads();  //~ warning sync/divergent-barrier
    }
    __syncthreads();
}

void launch(int *cells) {
    guarded<<<3, 64>>>(cells, 150);
    guardedEvenly<<<3, 64>>>(cells, 192);
    reduce<64><<<1, 64>>>(cells);
    reduceRightly<<<1, 64>>>(cells);
    unevenLoop<<<1, 64>>>(cells, 100);
    leavesEarly<<<1, 64>>>(cells, 40);
    sameForTheBlock<<<2, 64>>>(cells);
}
