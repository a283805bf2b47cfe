// Without -rdc each file has its own copy, so -rdc must not be used just because there are two.
#include "counter.cuh"

void bumpOther();

int main() {
    bumpOther();
    int value = 0;
    cudaMemcpyFromSymbol(&value, counter, sizeof value);
    return value == 1 ? 0 : 4;
}
