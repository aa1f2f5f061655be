#ifndef TWICE_H
#define TWICE_H
T doubled(T x);
#endif
