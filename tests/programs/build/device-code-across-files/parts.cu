#include "shared.cuh"

__constant__ int offset;
__device__ int scaled(int value) { return 3 * value; }
template <typename T> __global__ void store(T *target, T value) { *target = value; }
template __global__ void store<int>(int *, int);
