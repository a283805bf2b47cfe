//@ status: 3
//@ says: `cudaGraphCreate` is not supported
#include <cassert>

int main() {
  cudaGraph_t graph;
  assert(cudaGraphCreate(&graph, 0) == cudaErrorNotSupported);
  assert(cudaGetLastError() == cudaErrorNotSupported);
}
