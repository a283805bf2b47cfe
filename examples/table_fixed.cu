// Fills a 12 by 12 addition table: table.cu with room for every row.
#include <cstdio>

__global__ void fill(int *table, int order) {
    int row = blockIdx.x, col = threadIdx.x;
    table[row * order + col] = row + col;
}

int main() {
    const int order = 12;
    int table[order][order] = {};
    int *dev_table;
    size_t bytes = order * order * sizeof(int);
    cudaMalloc(&dev_table, bytes);
    fill<<<order, order>>>(dev_table, order);
    cudaMemcpy(table, dev_table, bytes, cudaMemcpyDeviceToHost);
    cudaFree(dev_table);
    printf("7 + 5 = %d\n", table[7][5]);
}
