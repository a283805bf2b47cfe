// Findings and fixes reach inside a host's strings, however they are written.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

#define TEXT(...) #__VA_ARGS__

static const char *joined =
    "__kernel void curve(__global float *points) {\n"
    "\tpoints[0] = ease(0.5f) * SCALE;\n"  //~ error build/undefined-name
    "}\n"
    "float ease(float t) { return t * t; }\n";

const char *pieces[] = {
    "int first(const int *cells) { return cells[0]; }\n",
    "__kernel void head(__global int *cells) { cells[1] = first(cells); }\n",  //~ error build/address-space
};

static char array[] = "__kernel void fold(__global unsigned int4 *quads) { quads[0].x = 1; }";  //~ error build/unsigned-vector

static const char *stringified = TEXT(
    /* Sets the first cell. */
    __kernel void clear(int *cells) {  //~ error build/address-space
        cells[0] = 0;
    });

static const char *whole = "__kernel void idle(__global int *cells) { cells[0] = 0; }\n";

static void build(cl_context context, cl_uint count, const char **strings, const size_t *lengths) {
    cl_program program = clCreateProgramWithSource(context, count, strings, lengths, NULL);
    char log[256];
    if (clBuildProgram(program, 0, NULL, "-D SCALE=2", NULL, NULL) != CL_SUCCESS)
        clGetProgramBuildInfo(program, NULL, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
}

void buildAll(cl_context context) {
    const char *pointer = array;
    build(context, 1, &joined, NULL);
    build(context, 2, pieces, NULL);
    build(context, 1, &pointer, NULL);
    build(context, 1, &stringified, NULL);

    size_t length = strlen(whole), stale = sizeof whole;
    build(context, 1, &whole, &length);
    clCreateProgramWithSource(context, 1, &whole, &stale, NULL);  //~ error api/source-length
}
