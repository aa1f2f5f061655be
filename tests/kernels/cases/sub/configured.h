#ifndef CONFIGURED_H
#define CONFIGURED_H
#define CONFIGURED 5
#endif
