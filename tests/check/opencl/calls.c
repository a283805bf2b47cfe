#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static const char *source =
    "__kernel void scale(__global float *cells, float factor, __local float *scratch, int count) {\n"
    "    if (get_global_id(0) < count) cells[get_global_id(0)] *= factor;\n"
    "}\n"
    "void helper(void) {}\n";

static cl_kernel makeKernel(cl_context context) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    clCreateKernel(program, "helper", NULL);  //~ error api/unknown-kernel
    return clCreateKernel(program, "scale", NULL);
}

void setElsewhere(cl_kernel kernel);

void arguments(cl_context context, cl_mem buffer) {
    cl_kernel kernel = makeKernel(context);
    float factor = 2, cells[4];
    double precise = 2;
    int count = 4;
    size_t wide = 4;
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 0, sizeof buffer, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, buffer);  //~ error launch/argument-type
    clSetKernelArg(kernel, 0, sizeof cells, &buffer);  //~ error launch/argument-type
    clSetKernelArg(kernel, 0, sizeof buffer, cells);  //~ error launch/argument-type
    clSetKernelArg(kernel, 1, sizeof factor, &factor);
    clSetKernelArg(kernel, 1, sizeof precise, &precise);  //~ error launch/argument-type
    clSetKernelArg(kernel, 1, sizeof count, &count);  //~ error launch/argument-type
    clSetKernelArg(kernel, 1, sizeof buffer, &buffer);  //~ error launch/argument-type
    clSetKernelArg(kernel, 2, sizeof cells, NULL);
    clSetKernelArg(kernel, 2, sizeof cells, cells);  //~ error launch/argument-type
    clSetKernelArg(kernel, 3, sizeof(int), &wide);
    clSetKernelArg(kernel, 3, sizeof wide, &wide);  //~ error launch/argument-type
    clSetKernelArg(kernel, 4, sizeof count, &count);  //~ error launch/argument-index
}

void launches(cl_context context, cl_command_queue queue, cl_mem buffer) {
    cl_kernel partly = makeKernel(context), fully = makeKernel(context), hidden = makeKernel(context);
    float factor = 2;
    int count = 100, index = 0;
    size_t items = 128, uneven = 100, group = 16, huge = 2048;
    clSetKernelArg(partly, 0, sizeof buffer, &buffer);
    clEnqueueNDRangeKernel(queue, partly, 1, NULL, &items, NULL, 0, NULL, NULL);  //~ error launch/argument-not-set
    setElsewhere(hidden);
    clEnqueueNDRangeKernel(queue, hidden, 1, NULL, &items, NULL, 0, NULL, NULL);

    clSetKernelArg(fully, index++, sizeof buffer, &buffer);
    clSetKernelArg(fully, index++, sizeof factor, &factor);
    clSetKernelArg(fully, index++, 64, NULL);
    clSetKernelArg(fully, index++, sizeof count, &count);
    clEnqueueNDRangeKernel(queue, fully, 1, NULL, &items, &group, 0, NULL, NULL);
    clEnqueueNDRangeKernel(queue, fully, 1, NULL, &uneven, NULL, 0, NULL, NULL);
    clEnqueueNDRangeKernel(queue, fully, 1, NULL, &uneven, &group, 0, NULL, NULL);  //~ error launch/work-size
    clEnqueueNDRangeKernel(queue, fully, 2, NULL, &items, NULL, 0, NULL, NULL);  //~ error launch/work-size
    clEnqueueNDRangeKernel(queue, fully, 1, &items, NULL, NULL, 0, NULL, NULL);  //~ error launch/work-size
    clEnqueueNDRangeKernel(queue, fully, 1, NULL, &huge, &huge, 0, NULL, NULL);  //~ warning launch/work-size
}

void buffers(cl_context context, cl_command_queue queue, float *cells, size_t count) {
    float few[4];
    cl_mem right = clCreateBuffer(context, CL_MEM_READ_WRITE, count * sizeof(float), NULL, NULL);
    cl_mem small = clCreateBuffer(context, CL_MEM_READ_WRITE, count, NULL, NULL);
    clEnqueueWriteBuffer(queue, right, CL_TRUE, 0, count * sizeof(float), cells, 0, NULL, NULL);
    clEnqueueWriteBuffer(queue, small, CL_TRUE, 0, count * sizeof(float), cells, 0, NULL, NULL);  //~ error copy/out-of-bounds
    clEnqueueReadBuffer(queue, right, CL_TRUE, 0, sizeof few, few, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, right, CL_TRUE, 0, 8 * sizeof(float), few, 0, NULL, NULL);  //~ error copy/out-of-bounds

    cl_kernel kernel = makeKernel(context);
    float factor = 2;
    int length = count;
    clSetKernelArg(kernel, 0, sizeof right, &right);
    clSetKernelArg(kernel, 1, sizeof factor, &factor);
    clSetKernelArg(kernel, 2, 64, NULL);
    clSetKernelArg(kernel, 3, sizeof length, &length);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    clReleaseMemObject(right);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);  //~ error memory/use-after-free
}
