#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <string>

static const std::string kSource = R"(
__kernel void scale(__global float *cells, float factor, __local float *scratch) {
    cells[get_global_id(0)] *= factor;
}
)";

void arguments(const cl::Context &context, cl::CommandQueue &queue, size_t wide) {
    cl::Program program(context, kSource);
    program.build("-cl-std=CL1.2");
    cl::Kernel missing(program, "scales");  //~ error api/unknown-kernel
    cl::Kernel kernel;
    kernel = cl::Kernel(program, "scale");
    cl::Buffer buffer(context, CL_MEM_READ_WRITE, 64 * sizeof(float));
    kernel.setArg(0, buffer);
    kernel.setArg(1, 2.0);  //~ error launch/argument-type
    kernel.setArg(1, (float)wide);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(64));  //~ error launch/argument-not-set
    kernel.setArg(2, buffer);  //~ error launch/argument-type
    kernel.setArg(2, cl::Local(64));
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(8, 8), cl::NDRange(4, 4));
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(8, 6), cl::NDRange(4, 4));  //~ error launch/work-size
    float cells[128];
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof cells, cells);  //~ error copy/out-of-bounds
}

void broken(const cl::Context &context) {
    std::string source = R"(
        __kernel void curve(__global float *points) {
            points[0] = ease(0.5f);  //~ error build/undefined-name
        }
        float ease(float t) { return t * t; }
    )";
    cl::Program program(context, source);
    program.build();  //~ warning api/unread-build-log
}
