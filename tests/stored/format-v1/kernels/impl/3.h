#define PART 3
