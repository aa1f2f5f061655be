#include "include/twice.h"
__kernel void twice(__global T *values) { values[get_global_id(0)] = doubled(values[get_global_id(0)]); }
