extern __constant__ int offset;
__device__ int scaled(int value);
template <typename T> __global__ void store(T *target, T value);
extern "C" int seed(void);
