// The captures beside this file were made from it. Neither they nor it may ever change.
#include "frozen.h"
#include HEADER
__kernel void frozen(__global cell_t *cells, __constant int *table, __local int *scratch, kind_t kind) {
    *scratch = table[0] + OFFSET;
    cells->value = *scratch + (kind == SECOND) + (CL_DEVICE_ADDRESS_BITS == 64);
}
