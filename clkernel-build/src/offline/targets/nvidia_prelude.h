/* The work-item functions, as NVIDIA's OpenCL driver passes their values. libclc's leave out
 * the global offset, and miscount when the driver splits a large launch into several.
 *
 * %envreg0..2: the first group of this part of the launch
 * %envreg3..5: the global id of that group's first work-item
 * %envreg6..8: the number of groups in the whole launch
 * %envreg9:    the number of dimensions */

#define __CLKERNEL_READ(name, x, y, z)                       \
    static inline int __clkernel_##name(uint d) {            \
        int value;                                           \
        if (d == 0) __asm__("mov.b32 %0, %%" x ";" : "=r"(value));      \
        else if (d == 1) __asm__("mov.b32 %0, %%" y ";" : "=r"(value)); \
        else __asm__("mov.b32 %0, %%" z ";" : "=r"(value));             \
        return value;                                        \
    }
__CLKERNEL_READ(first_group, "envreg0", "envreg1", "envreg2")
__CLKERNEL_READ(first_item, "envreg3", "envreg4", "envreg5")
__CLKERNEL_READ(groups, "envreg6", "envreg7", "envreg8")
__CLKERNEL_READ(dimensions, "envreg9", "envreg9", "envreg9")
__CLKERNEL_READ(group, "ctaid.x", "ctaid.y", "ctaid.z")
__CLKERNEL_READ(size, "ntid.x", "ntid.y", "ntid.z")
__CLKERNEL_READ(item, "tid.x", "tid.y", "tid.z")

#define __CLKERNEL_DEFINE(name, past_the_end, value)         \
    static inline size_t __clkernel_##name(uint d) { return d > 2 ? past_the_end : (long)(value); }
__CLKERNEL_DEFINE(get_local_id, 0, __clkernel_item(d))
__CLKERNEL_DEFINE(get_local_size, 1, __clkernel_size(d))
__CLKERNEL_DEFINE(get_num_groups, 1, __clkernel_groups(d))
__CLKERNEL_DEFINE(get_group_id, 0, __clkernel_first_group(d) + __clkernel_group(d))
__CLKERNEL_DEFINE(get_global_size, 1, __clkernel_groups(d) * __clkernel_size(d))
__CLKERNEL_DEFINE(get_global_offset, 0,
                  __clkernel_first_item(d) - __clkernel_first_group(d) * __clkernel_size(d))
__CLKERNEL_DEFINE(get_global_id, 0,
                  (long)__clkernel_group(d) * __clkernel_size(d) + __clkernel_first_item(d) + __clkernel_item(d))

#define get_work_dim() ((uint)__clkernel_dimensions(0))
#define get_local_id __clkernel_get_local_id
#define get_local_size __clkernel_get_local_size
#define get_num_groups __clkernel_get_num_groups
#define get_group_id __clkernel_get_group_id
#define get_global_size __clkernel_get_global_size
#define get_global_offset __clkernel_get_global_offset
#define get_global_id __clkernel_get_global_id
