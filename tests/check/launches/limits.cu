__global__ void touch(int* values, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) values[index] = 0;
}

__global__ void __launch_bounds__(128) bounded() {}

template <class T>
__global__ void stage(T* values) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = values[threadIdx.x];
}

__global__ void other(float* values) {}

void sizes(int* values, int count) {
  touch<<<1, 1025>>>(values, count);               //~ error launch/invalid-configuration
  touch<<<1, dim3(64, 32)>>>(values, count);       //~ error launch/invalid-configuration
  touch<<<1, dim3(1, 1, 65)>>>(values, count);     //~ error launch/invalid-configuration
  touch<<<dim3(1, 65536), 32>>>(values, count);    //~ error launch/invalid-configuration
  touch<<<dim3(4, 4, 0), 32>>>(values, count);     //~ error launch/invalid-configuration
  bounded<<<1, 256>>>();                           //~ error launch/invalid-configuration
  touch<<<1, 1024>>>(values, count);
  touch<<<dim3(100000, 65535), dim3(4, 4, 64)>>>(values, count);
  bounded<<<1, 128>>>();
}

void swapped(int* values, int count) {
  const int threads = 256, many = 1000000;
  const int blocks = (count + threads - 1) / threads;
  touch<<<threads, blocks>>>(values, count);                //~ warning launch/invalid-configuration
  touch<<<threads, many / threads + 1>>>(values, many);     //~ error launch/invalid-configuration
  touch<<<blocks, threads>>>(values, count);
  touch<<<32, (1000 + 31) / 32>>>(values, 1000);
}

void launchIfAny(int* values, int count) {
  if (count == 0) return;
  touch<<<(count + 255) / 256, 256>>>(values, count);
}

void launchByMode(int* values, int mode, int threads) {
  switch (mode) {
    case 0: touch<<<1, threads>>>(values, 1); break;
    case 1: touch<<<1, threads / 4>>>(values, 1); break;
  }
}

// Its callers are not known, and pass round sizes.
void (*const kWorkload)(int*, int) = [](int* values, int count) { touch<<<count / 256, 256>>>(values, count); };

int main() {
  float* values;
  cudaMallocManaged(&values, 32 * sizeof(float));
  launchIfAny(nullptr, 0);
  launchByMode((int*)values, 1, 4096);

  const int bytes = 64 * 1024;
  cudaFuncSetAttribute(other, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  other<<<1, 32, bytes>>>(values);
  other<<<1, 32, 2 * bytes>>>(values);  //~ error launch/too-much-shared-memory
  stage<<<1, 32, 48 * 1024>>>(values);
  stage<float><<<1, 32, bytes>>>(values);  //~ error launch/too-much-shared-memory
  cudaFree(values);
}
