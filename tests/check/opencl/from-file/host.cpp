#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <fstream>
#include <iterator>
#include <string>

void fromFile(const cl::Context &context) {
    std::ifstream file("idle.cl");
    std::string source((std::istreambuf_iterator<char>(file)), std::istreambuf_iterator<char>());
    cl::Program program(context, source, true);
    cl::Kernel kernel(program, "idle");
    kernel.setArg(1, 1);  //~ error launch/argument-index
}
