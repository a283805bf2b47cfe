__constant__ float gain;

void reduce(int *cells) {
    __syncthreads();
    atomicAdd(cells, 1);
}

__global__ void scale(float *samples, int count) {
    __shared__ float tile[count];  //~ error build/compile-error
}

int main() {
    int *cells = nullptr;
    gain = 2;  //~ error build/variable-on-wrong-side
    reduce<<<1, 32>>>(cells);  //~ error build/launch-of-non-kernel
    scale<<<1, 32>>>(
        cells,  //~ error build/launch-arguments
        32);
    cudaDeviceProp properties;
    return properties.clockRate;  //~ error build/removed-api
}
