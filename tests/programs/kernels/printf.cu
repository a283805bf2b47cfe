#include <cstdio>

__constant__ char motto[] = "constant";

__global__ void formats() {
  __shared__ char word[3];
  word[0] = 'o', word[1] = 'k', word[2] = 0;
  const char unended[2] = {'a', 'b'};
  printf("%d %i %u %x %#X %o %c%%\n", -1, 2, 3000000000u, 255, 255, 8, 'z');
  printf("%hd %ld %lld %llu\n", short{-3}, -(1l << 40), 1ll << 62, ~0ull);
  printf("[%5d] [%-5d] [%05d] [%+d] [% d] [%*d]\n", 42, 42, 42, 42, 42, 4, 7);
  printf("%f %.2f %8.3e %g %G %a\n", 1.5f, 2.675, 12345.678, 1e-5, 1e20, 0.5);
  printf("%d %f %c %lld\n", 1, 2.0f, '3', 4ll);
  printf("%s %s %s %.2s [%6s] [%-6s]\n", "literal", motto, word, unended, "ab", "ab");
  printf("took %d\n", printf("%d %d ", 1, 2));
}

__global__ void everyThread() { printf("block %d thread %d\n", blockIdx.x, threadIdx.x); }

int main() {
  formats<<<1, 1>>>();
  everyThread<<<2, 2>>>();
  cudaDeviceSynchronize();
  printf("done\n");
}
