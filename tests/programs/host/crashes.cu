// Each child of the program dies in its own way.
//@ status: 1
//@ says: writes through `missing`, which is null
//@ says: writes `onDevice`, which is in device memory
//@ says: an invalid address through `wild`
//@ says: writes to read-only memory
//@ says: divides an integer by zero
//@ says: the host's stack overflows
//@ says: calls a function through a null or invalid pointer
//@ says: an assertion of the host code fails
//@ says: throws an exception that nothing catches
//@ says: a number of bytes, but `values` holds 100 elements
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

int endless(int depth) { return endless(depth + 1) + 1; }  //~ error memory/host-crash

void crash(int way, int zero) {
  if (way == 0) {
    int* missing = nullptr;
    missing[2] = 1;  //~ error memory/host-null-pointer
  } else if (way == 1) {
    char* onDevice;
    cudaMalloc(&onDevice, 64);
    memset(onDevice, 0, 64 + zero);  //~ error memory/device-pointer-on-host
  } else if (way == 2) {
    int* wild = (int*)0xdeadbeefdeadbeef;
    *wild = 1;  //~ error memory/host-crash
  } else if (way == 3) {
    char* literal = (char*)"text";
    literal[0] = 'n';  //~ error memory/host-crash
  } else if (way == 4) {
    printf("%d\n", way / zero);  //~ error memory/host-crash
  } else if (way == 5) {
    endless(0);
  } else if (way == 6) {
    void (*callback)() = nullptr;
    callback();  //~ error memory/host-crash
  } else if (way == 7) {
    assert(zero == 1);  //~ error memory/host-crash
  } else if (way == 8) {
    std::vector<int>().at(zero);  //~ error memory/host-crash
  } else {
    const size_t bytes = 100 * sizeof(double);
    double* values = (double*)malloc(bytes);
    for (size_t i = 0; i < bytes; ++i) values[i] = 0;  //~ error memory/host-out-of-bounds
  }
}

int main() {
  for (int way = 0; way < 10; ++way) {
    if (fork() == 0) {
      printf("kept %d\n", way);
      crash(way, 0);
      puts("survived");
      return 0;
    }
    wait(nullptr);
  }
}
