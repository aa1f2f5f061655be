#ifndef CLK_RGBA
#define CLK_RGBA 0x10B5
#include "configured.h"
#endif
