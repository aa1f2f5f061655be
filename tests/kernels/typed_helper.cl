#include "include/twice.h"
T doubled(T x) { return x + x; }
