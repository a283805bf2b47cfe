//@ options: -arch=sm_90
//@ status: 3
//@ says: this needs sm_90
__global__ void __cluster_dims__(2, 1, 1) paired() {}

int main() { paired<<<2, 32>>>(); }
