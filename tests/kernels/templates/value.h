#include "parts/base.h"
#define VALUE (BASE + 1)
