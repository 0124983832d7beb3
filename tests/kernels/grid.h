/* The launch that `probe digest` makes: 32 x 8 items in groups of 8 x 2, from the offset (5, 3).
 * Each item has 16 words of output. */
#pragma once
#define ITEM ((get_global_id(1) - 3) * 32 + (get_global_id(0) - 5))
#define LOCAL_ITEM (get_local_id(1) * 8 + get_local_id(0))
#define OUT(n) out[ITEM * 16 + (n)]
#define IN(n) in[ITEM * 16 + (n)]
/* Exact: 24 bits, scaled by a power of two into [0, 4). */
#define REAL(n) ((float)(IN(n) >> 8) * 0x1p-22f)
