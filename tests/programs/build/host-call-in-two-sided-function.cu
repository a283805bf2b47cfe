// nvcc warns of both calls alike, but no kernel reaches the second.
int logged(int value) { return value; }
int traced(int value) { return value; }

template <typename T> __host__ __device__ T bothSides(T value) {
    return logged(value);  //~ warning build/host-function-on-device
}

template <typename T> __host__ __device__ T hostOnly(T value) {
    return traced(value);
}

__global__ void neverLaunched(int *result) { *result = bothSides(1); }

int main() { return hostOnly(0); }
