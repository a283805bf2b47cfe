// clang-22 -x cl -target nvptx64--nvidiacl -march=sm_80 -O0 -g -fdebug-compilation-dir=. -S clang.cl -o clang.ptx
static inline __attribute__((always_inline)) void store(global int* place, int value) {
  *place = value;
}

kernel void sample(global int* out, local float* scratch, int n) {
  local short tile[4][8];
  int history[5];
  history[n] = tile[n][1] + scratch[n];
  store(out, history[2]);
}
