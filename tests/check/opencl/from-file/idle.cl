__kernel void idle(__global int *cells) { cells[get_global_id(0)] = 0; }
