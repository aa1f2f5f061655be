// Each device takes its own header. Only those with doubles have `wide_t` and the kernel that takes it.
#ifdef cl_khr_fp64
#define PRECISION "include/wide.h"
#else
#define PRECISION "include/narrow.h"
#endif
#include PRECISION
#ifdef ONLY_ON_SOME_FPGA
#include <vendor/absent.h>
#endif
__kernel void which(__global int *out) { out[0] = BITS; out[1] = __LINE__; }
