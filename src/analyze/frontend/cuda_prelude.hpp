// What nvcc gives every file and Clang does not.
#pragma once

#include <string_view>

namespace drylaunch::analyze {

constexpr std::string_view kCudaPrelude = R"cuda(
#pragma clang system_header
#include <__clang_cuda_runtime_wrapper.h>

#include <math.h>
#include <stdio.h>
#include <time.h>

#include <initializer_list>
#include <new>
#include <type_traits>
#include <utility>

// Clang knows `managed` only in HIP.
#undef __managed__
#define __managed__ __attribute__((device, annotate("managed")))

// nvcc takes <<<n>>>, with blocks of one thread.
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3 = 1, size_t, void*);

// Templates, so that the user's own functions and std::min win over them.
template <class A, class B, class = decltype(A() + B() + 1.0)>
__host__ typename std::common_type<A, B>::type min(A, B);
template <class A, class B, class = decltype(A() + B() + 1.0)>
__host__ typename std::common_type<A, B>::type max(A, B);

template <class T> struct __drylaunch_same { typedef T type; };
template <class T> __device__ T __ldca(const T*);
template <class T> __device__ T __ldcg(const T*);
template <class T> __device__ T __ldcs(const T*);
template <class T> __device__ T __ldcv(const T*);
template <class T> __device__ T __ldlu(const T*);
template <class T> __device__ void __stcg(T*, typename __drylaunch_same<T>::type);
template <class T> __device__ void __stcs(T*, typename __drylaunch_same<T>::type);
template <class T> __device__ void __stwb(T*, typename __drylaunch_same<T>::type);
template <class T> __device__ void __stwt(T*, typename __drylaunch_same<T>::type);
template <class = void> __device__ void __nanosleep(unsigned);
)cuda";

}  // namespace drylaunch::analyze
