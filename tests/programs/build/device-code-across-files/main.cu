// A function, a variable and a kernel template that live in another file need -rdc, unasked.
#include "shared.cuh"

__global__ void apply(int *result) { *result = scaled(*result) + offset; }

int main() {
    int *result, value = 0, five = 5;
    cudaMalloc(&result, sizeof(int));
    cudaMemcpyToSymbol(offset, &five, sizeof five);
    store<<<1, 1>>>(result, seed());
    apply<<<1, 1>>>(result);
    cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost);
    cudaFree(result);
    return value == 26 ? 0 : 4;
}
