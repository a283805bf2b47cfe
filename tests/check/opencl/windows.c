// A byte-order mark, CRLF line ends and a Latin-1 comment (é) move no finding and no fix.
#include <CL/cl.h>

const char *source = "__kernel void \
fold(__global\tunsigned int4 *quads) {\n"  //~ error build/unsigned-vector
    "  quads[0].x = '\x41';\n}\n";

cl_program load(cl_context context) {
    return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}
