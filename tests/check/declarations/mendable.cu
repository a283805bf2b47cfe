#include <cstdlib>

struct Pair {
    int left, right;
};

__global__ void curve(float *points) {
    points[threadIdx.x] = ease(0.5f, 2);  //~ error build/undefined-name
}

__device__ float ease(float t,  // from 0 to 1
                      int power) {
    return power == 2 ? t * t : t;
}

int sum(Pair *pair) {
    return pair.left + pair->right;  //~ error build/compile-error
}

int negated(int value) {
    return -value  //~ error build/compile-error
}

int main() {
    float *points;
    float *copy = malloc(32 * sizeof(float));  //~ error build/compile-error
    cudaMalloc(points, 32 * sizeof(float));  //~ error build/call-arguments
    int status = 0;
    curve<<<1, 32>>>(float *points);  //~ error build/call-arguments
    cudaMemcpy(copy, points, 32 * sizeof(float), cudaMemcpyDeviceToHost);
    free(copy);
    return status;
}
