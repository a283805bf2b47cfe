// AddressSanitizer's public interface. The symbols are weak: null in a program without it.
#pragma once

#include <cstddef>

extern "C" {
[[gnu::weak]] void* __asan_region_is_poisoned(const void* start, std::size_t bytes);
[[gnu::weak]] const char* __asan_locate_address(const void* address, char* name,
                                                std::size_t nameSize, void** regionStart,
                                                std::size_t* regionSize);
[[gnu::weak]] std::size_t __asan_get_alloc_stack(const void* address, void** trace,
                                                 std::size_t size, int* thread);
[[gnu::weak]] std::size_t __asan_get_free_stack(const void* address, void** trace, std::size_t size,
                                                int* thread);
[[gnu::weak]] void __asan_set_error_report_callback(void (*callback)(const char* text));
[[gnu::weak]] const char* __asan_get_report_description();
[[gnu::weak]] void* __asan_get_report_address();
[[gnu::weak]] int __asan_get_report_access_type();
[[gnu::weak]] std::size_t __asan_get_report_access_size();
[[gnu::weak]] void __sanitizer_set_report_fd(void* descriptor);
[[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());
}

namespace drylaunch::host {

[[nodiscard]] inline bool hasSanitizer() { return __asan_region_is_poisoned != nullptr; }

}  // namespace drylaunch::host
