#include "sub/shim.h"
#include "sub/configured.h"

kernel void k(global int *out) {
    *out = CONFIGURED;
/* A splice must not carry off the end of this comment;\
*/
    *out += 10;
/* Another. */
}
