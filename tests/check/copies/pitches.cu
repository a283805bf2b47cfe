__global__ void clear(float* image, size_t pitch) {
  ((float*)((char*)image + blockIdx.x * pitch))[threadIdx.x] = 0;
}

void wrong(float** rowPointers) {
  const int columns = 10, rows = 4;
  const size_t width = columns * sizeof(float);
  float host[rows][columns] = {}, *image;
  size_t pitch;
  cudaMallocPitch(&image, &pitch, width, rows);
  clear<<<rows, columns>>>(image, pitch);
  cudaMemcpy2D(image, pitch, host, pitch, width, rows, cudaMemcpyHostToDevice);  //~ error copy/wrong-pitch
  cudaMemcpy2D(host, pitch, image, width, width, rows, cudaMemcpyDeviceToHost);  //~ error copy/wrong-pitch
  cudaMemcpy2D(image, pitch, host, columns, width, rows, cudaMemcpyHostToDevice);  //~ error copy/wrong-pitch
  cudaMemcpy2D(image, width, host, width, width, rows, cudaMemcpyHostToDevice);  //~ warning copy/wrong-pitch
  cudaMemcpy(image, host, width * rows, cudaMemcpyHostToDevice);  //~ warning copy/wrong-pitch
  cudaMemcpy2D(image, pitch, host, width, columns, rows, cudaMemcpyHostToDevice);  //~ warning copy/too-short
  cudaMemcpy2D(image, pitch, rowPointers, width, width, rows, cudaMemcpyHostToDevice);  //~ error copy/out-of-bounds
}

void correct(int columns, int rows, float** hostTable, float** deviceTable) {
  const size_t width = columns * sizeof(float);
  float *host = new float[rows * columns], *image;
  size_t pitch;
  cudaMallocPitch(&image, &pitch, width, rows);
  char* padded = new char[rows * pitch];
  cudaMemcpy2D(image, pitch, host, width, width, rows, cudaMemcpyHostToDevice);
  cudaMemcpy2D(padded, pitch, image, pitch, width, rows, cudaMemcpyDeviceToHost);
  cudaMemcpy(padded, image, rows * pitch, cudaMemcpyDeviceToHost);
  cudaMemcpy(host, image, width, cudaMemcpyDeviceToHost);
  cudaMemset2D(image, pitch, 0, width, rows);
  cudaMemcpy(deviceTable, hostTable, rows * sizeof(float*), cudaMemcpyHostToDevice);
}
