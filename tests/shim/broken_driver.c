/* A driver that takes down whichever process opens it. */
#include <stdlib.h>

__attribute__((constructor)) static void crash(void) { abort(); }
