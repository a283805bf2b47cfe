__global__ void tally(unsigned *votes) {
    votes[0] = __ballot_sync(0xffffffff, threadIdx.x % 2);
    votes[1] = __ballot(threadIdx.x % 2);  //~ error build/removed-api
}

int main() {}
