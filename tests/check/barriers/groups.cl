__kernel void leavesEarly(__global int *cells) {
    if (get_local_id(0) > 0) return;
    barrier(CLK_GLOBAL_MEM_FENCE);  //~ warning sync/divergent-barrier
    cells[0] = 1;
}

__kernel void leavesAfterwards(__global int *cells) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) > 0) return;
    cells[0] = 1;
}

__kernel void leavesAsAGroup(__global int *cells) {
    if (get_group_id(0) > 0) return;
    barrier(CLK_GLOBAL_MEM_FENCE);
    cells[get_local_id(0)] = 1;
}
