int seed(void) { return 0; }
