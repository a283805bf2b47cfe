int seed(void) { int class = 7; return class; }
