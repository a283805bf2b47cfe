__device__ int counter = 1;
