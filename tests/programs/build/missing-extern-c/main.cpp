//@ says: declare it `extern "C"`
int seed();

int main() {
    return seed();  //~ error build/undefined-reference
}
