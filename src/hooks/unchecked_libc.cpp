// In a program with AddressSanitizer, memcpy and its kin are interceptors that check every byte.
// Our libraries have made their own checks by then, so they call the C library's directly.
#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <atomic>
#include <cstddef>

namespace {

// Looked up at the first call, which may come before any constructor has run.
template <typename Function>
Function* fromLibc(std::atomic<void*>& cache, const char* name) {
  void* function = cache.load(std::memory_order_relaxed);
  if (function == nullptr) [[unlikely]] {
    function = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
    cache.store(function, std::memory_order_relaxed);
  }
  return reinterpret_cast<Function*>(function);
}

}  // namespace

#pragma GCC visibility push(hidden)
extern "C" {

void* __wrap_memmove(void* target, const void* source, std::size_t bytes) {
  static constinit std::atomic<void*> cache;
  return fromLibc<decltype(__wrap_memmove)>(cache, "memmove")(target, source, bytes);
}

void* __wrap_memcpy(void* target, const void* source, std::size_t bytes) {
  return __wrap_memmove(target, source, bytes);
}

void* __wrap_memset(void* target, int value, std::size_t bytes) {
  static constinit std::atomic<void*> cache;
  return fromLibc<decltype(__wrap_memset)>(cache, "memset")(target, value, bytes);
}

int __wrap_memcmp(const void* left, const void* right, std::size_t bytes) {
  static constinit std::atomic<void*> cache;
  return fromLibc<decltype(__wrap_memcmp)>(cache, "memcmp")(left, right, bytes);
}
}
#pragma GCC visibility pop
