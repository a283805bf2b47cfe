#include <cstdio>
#include <cstdlib>

__global__ void late(int* values) { values[0] = 0; }  //~ error memory/use-after-free

void mismatched() {
  int *device, *pinned, *managed;
  cudaMalloc(&device, 64);
  cudaMallocHost(&pinned, 64);
  cudaMallocManaged(&managed, 64);
  int* heap = (int*)malloc(64);
  int* array = new int[16];
  free(device);      //~ error memory/mismatched-free
  cudaFree(pinned);  //~ error memory/mismatched-free
  delete[] managed;  //~ error memory/mismatched-free
  cudaFree(heap);    //~ error memory/mismatched-free
  free(array);       //~ error memory/host-bad-free
}

void invalid() {
  int local[4], *device, *other, *unset;
  cudaMalloc(&device, 64);
  cudaMalloc(&other, 64);
  cudaFree(local);       //~ error memory/invalid-free
  cudaFree(device + 1);  //~ error memory/invalid-free
  cudaFree(&other);      //~ error memory/invalid-free
  cudaFree(unset);       //~ error memory/invalid-free
}

void twice() {
  int *first, *second, *third, result;
  cudaMalloc(&first, 64);
  cudaMalloc(&second, 64);
  cudaMallocManaged(&third, 64);
  int* heap = (int*)malloc(64);
  cudaFree(first);
  cudaFree(first);  //~ error memory/double-free
  cudaFree(second);
  late<<<1, 1>>>(second);
  cudaFree(third);
  cudaMemcpy(&result, third, sizeof result, cudaMemcpyDeviceToHost);  //~ error memory/use-after-free
  free(heap);
  heap[0] = 0;  //~ error memory/host-use-after-free
}

void onHost() {
  int* device;
  cudaMalloc(&device, 64);
  device[0] = 1;  //~ error memory/device-pointer-on-host
  printf("%d\n", device[0]);
  cudaFree(device);
}

void reserve(int* buffer, int count);

void lost() {
  int* totals = nullptr;
  reserve(totals, 16);
  cudaMemset(totals, 0, 16 * sizeof(int));
}

void reserve(int* buffer, int count) {
  cudaMalloc(&buffer, count * sizeof(int));  //~ error memory/lost-allocation
}

void resultPlaces() {
  float *values, *image;
  int pitch;
  cudaMalloc((void**)values, 64);  //~ error api/bad-result-pointer
  cudaMemset(values, 0, 64);
  cudaMallocPitch(&image, (size_t*)&pitch, 40, 4);  //~ error api/bad-result-pointer
}

void scratchIn(int* buffer) {
  cudaMalloc(&buffer, 64);
  cudaFree(buffer);
}

void correct(bool fails, bool pins) {
  int *device, *host;
  scratchIn(nullptr);
  cudaMalloc(&device, 64);
  if (fails) {
    cudaFree(device);
    return;
  }
  cudaFree(device);
  cudaMalloc(&device, 128);
  cudaMemset(device, 0, 128);
  cudaFree(device);
  device = nullptr;
  cudaFree(device);
  if (pins) {
    cudaMallocHost(&host, 64);
  } else {
    host = (int*)malloc(64);
  }
  if (pins) {
    cudaFreeHost(host);
  } else {
    free(host);
  }
}

int main() { lost(); }
