// The functions that code from nvcc and Clang calls, which no public header declares for others.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __cudaLaunchKernel __cudaLaunchKernel_ptsz
#endif

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper);
void __cudaRegisterFatBinaryEnd(void** module);
void __cudaUnregisterFatBinary(void** module);
char __cudaInitModule(void** module);
void __cudaRegisterFunction(void** module, const char* hostFunction, char*, const char* symbol, int,
                            uint3*, uint3*, dim3*, dim3*, int*);
void __cudaRegisterVar(void** module, char* shadow, char*, const char* symbol, int,
                       std::size_t bytes, int, int);
void __cudaRegisterManagedVar(void** module, void** pointer, char*, const char* symbol, int,
                              std::size_t bytes, int, int);

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t sharedBytes,
                                     cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* sharedBytes,
                                       void* stream);
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* hostFunction);
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               std::size_t sharedBytes, cudaStream_t stream);
}
