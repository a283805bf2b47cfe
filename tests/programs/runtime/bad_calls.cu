//@ says: release it with `delete[]`
//@ says: the two sizes look swapped
//@ says: would store its result in device memory
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

struct Mesh {
  float* vertices;
};

__global__ void set(int* cells) { cells[threadIdx.x] = 1; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void scale(int* cells, double factor) { cells[0] *= factor; }

int main() {
  int* cells;
  cudaMallocManaged(&cells, 32 * sizeof(int));
  set<<<32, 5000>>>(cells);             //~ error launch/invalid-configuration
  set<<<0, 32>>>(cells);                //~ error launch/invalid-configuration
  set<<<dim3(1, 70000), 32>>>(cells);   //~ error launch/invalid-configuration
  bounded<<<1, 128>>>();                //~ error launch/invalid-configuration
  set<<<1, 32, 1 << 20>>>(cells);       //~ error launch/too-much-shared-memory
  float narrow = 2;
  void* arguments[] = {&cells, &narrow};
  cudaLaunchKernel((void*)scale, 1, 1, arguments, 0, 0);  //~ error launch/bad-argument
  cudaDeviceSynchronize();
  // The refused launches are why nothing wrote this.
  printf("%d\n", cells[0] == 1);

  Mesh* mesh;
  cudaMalloc(&mesh, sizeof(Mesh));
  cudaMalloc(&mesh->vertices, 64);  //~ error api/bad-result-pointer
  int* onHost = new int[4];
  cudaFree(onHost);    //~ error memory/mismatched-free
  cudaFreeHost(mesh);  //~ error memory/mismatched-free
  cudaFree(&mesh);     //~ error memory/invalid-free

  cudaEvent_t never = nullptr, unrecorded;
  cudaEventRecord(never);  //~ error api/invalid-handle
  cudaEventSynchronize(never);
  cudaEventCreate(&unrecorded);
  float time;
  cudaEventElapsedTime(&time, unrecorded, unrecorded);  //~ error api/invalid-handle

  int* brief;
  cudaMallocAsync(&brief, 4, 0);
  cudaFreeAsync(brief, 0);
  cudaMemsetAsync(brief, 0, 4);  //~ error memory/use-after-free

  fflush(stdout);
  if (fork() == 0) {
    cudaDeviceSynchronize();  //~ error api/not-permitted
    return 0;
  }
  wait(nullptr);

  cudaDeviceReset();
  cudaFree(mesh);  //~ error memory/double-free

  // The null pointer follows from the failed allocation.
  cudaMalloc(&cells, size_t{1} << 45);  //~ error memory/out-of-memory
  cudaMemset(cells, 0, 4);
  set<<<1, 1>>>(cells);
}
