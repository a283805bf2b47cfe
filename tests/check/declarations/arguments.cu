#include <cstdlib>
#include <vector>

__global__ void paint(int board[8][8]) { board[blockIdx.x][threadIdx.x] = 1; }
__global__ void rows(int **table) { table[0][0] = 1; }
__global__ void lift(int *cells, int amount) { cells[threadIdx.x] += amount; }
template <typename T>
__global__ void scale(T *cells, T factor) { cells[threadIdx.x] *= factor; }

int twice(int value) { return 2 * value; }

struct Ladder {
    void climb();
};

void launch(int *cells, float *reals, int *amount, int (*board)[8], std::vector<int> &values) {
    paint<<<8, 8>>>(cells);  //~ error build/launch-arguments
    paint<<<8, 8>>>(board);
    rows<<<1, 1>>>(board);  //~ error build/launch-arguments
    lift<<<1, 8>>>(cells, amount);  //~ error build/launch-arguments
    lift<<<1, 8>>>(cells, *amount);
    lift<<<1, 8>>>(reals, 1);  //~ error build/launch-arguments
    lift<<<1, 8>>>(values, 1);  //~ error build/launch-arguments
    lift<<<1, 8>>>(cells);  //~ error build/launch-arguments
    lift<<<1, 8>>>(cells, 1, twice(2));  //~ error build/launch-arguments
    scale<<<1, 8>>>(reals, 2);  //~ error build/launch-arguments
    scale<<<1, 8>>>(reals, 2.0f);
    lift<<<8>>>(cells, 1);  //~ warning launch/missing-block-size
    lift<<<8, 1>>>(cells, 1);
    lift<<<1, 8>>>(cells, twice(amount));  //~ error build/call-arguments
    cudaMemcpy(amount, cells, 4);  //~ error build/call-arguments
    cudaFree(*cells);  //~ error build/call-arguments
    Ladder::climb();  //~ error build/compile-error
}
