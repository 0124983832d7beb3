#include "body.h"

#ifndef WEIGHT
#define WEIGHT float
#endif
#ifndef MORE_FIELDS
#define MORE_FIELDS
#endif

typedef struct { char unit; MORE_FIELDS WEIGHT total; } Scales;

kernel void weigh(global const Body *bodies, global Scales *scales) { scales->total = bodies->mass; }
