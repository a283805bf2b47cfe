#include "counter.cuh"

__global__ void bump() { ++counter; }

void bumpOther() { bump<<<1, 1>>>(); }
