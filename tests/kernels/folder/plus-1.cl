#include "shared.h"
__kernel void answer(__global int *out) { out[0] = SHARED_BY_THE_FOLDER + 1; }
