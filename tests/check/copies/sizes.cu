#include <array>
#include <cstdlib>
#include <typeinfo>
#include <vector>

__global__ void add(float* sums, const float* terms, int count) {
  if (threadIdx.x < count) sums[threadIdx.x] = terms[threadIdx.x];
}

void allocatedInElements(const float* host, int count) {
  float* device;
  cudaMalloc(&device, count);
  cudaMemcpy(device, host, count * sizeof(float), cudaMemcpyHostToDevice);  //~ error copy/out-of-bounds
}

void elementsThroughout() {
  const int size = 100;
  float* host = (float*)malloc(size);
  for (int i = 0; i < size; ++i) host[i] = 0;  //~ error memory/host-out-of-bounds
  float *terms, *sums;
  cudaMalloc(&terms, size);
  cudaMalloc(&sums, size);
  cudaMemcpy(terms, host, size, cudaMemcpyHostToDevice);
  add<<<1, 128>>>(sums, terms, size);
  cudaMemcpy(host, sums, size, cudaMemcpyDeviceToHost);
}

void allocatedForAnotherType(const double* host, int count) {
  double* device;
  cudaMalloc(&device, count * sizeof(float));
  cudaMemcpy(device, host, count * sizeof(double), cudaMemcpyHostToDevice);  //~ error copy/out-of-bounds
}

void copies(int count) {
  float* host = (float*)malloc(count * sizeof(float));
  float* device;
  cudaMalloc(&device, count * sizeof(float));
  cudaMemcpy(device, host, count, cudaMemcpyHostToDevice);                   //~ warning copy/too-short
  cudaMemcpy(device, host, sizeof(host), cudaMemcpyHostToDevice);            //~ warning copy/too-short
  cudaMemcpy(device, host, count * sizeof(short), cudaMemcpyHostToDevice);   //~ warning copy/too-short
  cudaMemset(device, 0, count);                                              //~ warning copy/too-short
  cudaMemset(device, count * sizeof(float), 0);                              //~ warning copy/too-short
  cudaMemcpy(host, device, count * sizeof(double), cudaMemcpyDeviceToHost);  //~ error copy/out-of-bounds
}

void arrayParameter(float* device, float host[64]) {
  cudaMemcpy(device, host, sizeof(host), cudaMemcpyHostToDevice);  //~ warning copy/too-short
}

void containers(float* device) {
  std::vector<float> vector(64);
  std::array<float, 64> array = {};
  cudaMemcpy(device, vector.data(), sizeof(vector), cudaMemcpyHostToDevice);  //~ warning copy/too-short
  cudaMemcpy(device, vector.data(), vector.size(), cudaMemcpyHostToDevice);  //~ warning copy/too-short
  cudaMemcpy(device, array.data(), array.size(), cudaMemcpyHostToDevice);  //~ warning copy/too-short
  cudaMemcpy(device, array.data(), sizeof(array), cudaMemcpyHostToDevice);
}

__global__ void scale(int* values) { values[threadIdx.x] *= 2; }

void fillValues(float* reals) {
  int* values;
  cudaMalloc(&values, 32 * sizeof(int));
  cudaMemset(values, 1000, 32 * sizeof(int));  //~ warning copy/wide-fill-value
  cudaMemset(reals, 0.5f, 32 * sizeof(float));  //~ warning copy/wide-fill-value
  cudaMemset(values, 1, 32 * sizeof(int));  //~ warning copy/wide-fill-value
  cudaMemset(values, -1, 32 * sizeof(int));
  cudaMemset(values, 0x3f3f3f3f, 32 * sizeof(int));
  cudaMemset(values, 0x01, 32 * sizeof(int));
  cudaMemset(reals, 0.0f, 32 * sizeof(float));
  scale<<<1, 32>>>(values);
}

void correct(int count, float** table) {
  float host[64] = {}, four[4] = {};
  float *device, *pieces;
  char* bytes;
  cudaMalloc(&device, sizeof host);
  cudaMalloc(&pieces, 256);
  cudaMalloc(&bytes, count);
  cudaMemset(bytes, 1, count);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemcpy(device, host, 16 * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(device, host, sizeof host / 4, cudaMemcpyHostToDevice);
  cudaMemcpy(four, device, 4, cudaMemcpyDeviceToHost);
  cudaMemcpy(table, &device, sizeof(device), cudaMemcpyHostToDevice);
  cudaMemcpy(pieces, host, 64, cudaMemcpyHostToDevice);
  cudaMemcpy(pieces + 16, host + 16, 192, cudaMemcpyHostToDevice);
}

template <class Real>
void uploadAs(const void* host) {
  Real* device;
  cudaMalloc(&device, sizeof(Real));
  if (typeid(Real) == typeid(double)) cudaMemcpy(device, host, sizeof(double), cudaMemcpyHostToDevice);
}

void padded(const float* host, int count, int radius) {
  const int padding = 32 - radius;
  float* device;
  cudaMalloc(&device, (count + padding) * sizeof(float));
  cudaMemcpy(device + padding, host, count * sizeof(float), cudaMemcpyHostToDevice);
  uploadAs<float>(host);
}
