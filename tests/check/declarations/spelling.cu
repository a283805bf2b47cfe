// Code that lost characters on its way through a web page.
_global_ void fill(int *cells) {  //~ error build/undefined-name
    cells[threadIdx.x] = 1;
}

__global__ void shift(int *cells) {
    int own = cells[threadidx.x];  //~ error build/undefined-name
    _syncthreads();  //~ error build/undefined-name
    cells[threadIdx.x + 1] = own;
}

void launch(int *cells) {
    fill<<<1, 32>>>(cells);
    shift<<1, 32>>(cells);  //~ error build/kernel-not-launched
}
