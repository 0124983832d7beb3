#define V 42
