int total(const int *start, int width);

__kernel void sums(__global const int *cells, __global int *out) {
    out[0] = total(cells + 1, 3);  //~ error build/address-space
    out[1] = total(cells + 2, 3);
}

int total(const int *start, int width) { return start[0] + start[width - 1]; }

__kernel void clear(float *cells, float *more) {  //~ error build/address-space
    cells[0] = more[0] = 0;
}

__kernel void shift(__global float *cells) {
    float *row = cells + 4;  //~ error build/address-space
    __global float *next = cells + 8;
    next[0] = ease(row[0]);  //~ error build/undefined-name
}

float ease(float t) { return t * t; }

int larger(int left, int right) { return left > right ? left : right; }

__kernel void pick(__global int *cells, int base) {
    int own = cells[0];
    cells[1] = larger(int own, int base);  //~ error build/call-arguments
}

__kernel void fold(__global const unsigned int4 *quads, __global uint *out) {  //~ error build/unsigned-vector
    unsigned char2 pair = (uchar2)(1, 2);
    out[0] = quads[0].x + pair.y;
}
