#pragma clang diagnostic ignored "-Weverything"
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#undef mass
typedef char bindings_need_Body_aligned_to_16[__alignof__(Body) == 16 ? 1 : -1];
typedef char bindings_need_Body_of_80_bytes[sizeof(Body) == 80 ? 1 : -1];
typedef char bindings_need_Body_position_at_0[__builtin_offsetof(Body, position) == 0 ? 1 : -1];
typedef char bindings_need_Body_position_as_float3[__builtin_types_compatible_p(__typeof__(((Body *)0)->position), float3) ? 1 : -1];
typedef char bindings_need_Body_mass_at_16[__builtin_offsetof(Body, mass) == 16 ? 1 : -1];
typedef char bindings_need_Body_mass_as_float[__builtin_types_compatible_p(__typeof__(((Body *)0)->mass), float) ? 1 : -1];
typedef char bindings_need_Body_kind_at_20[__builtin_offsetof(Body, kind) == 20 ? 1 : -1];
typedef char bindings_need_Body_kind_as_char[__builtin_types_compatible_p(__typeof__(((Body *)0)->kind), char) ? 1 : -1];
typedef char bindings_need_Body_charge_at_24[__builtin_offsetof(Body, charge) == 24 ? 1 : -1];
typedef char bindings_need_Body_charge_as_int[__builtin_types_compatible_p(__typeof__(((Body *)0)->charge), int) ? 1 : -1];
typedef char bindings_need_Body_id_at_28[__builtin_offsetof(Body, id) == 28 ? 1 : -1];
typedef char bindings_need_Body_id_as_unsigned_int[__builtin_types_compatible_p(__typeof__(((Body *)0)->id), unsigned int) ? 1 : -1];
typedef char bindings_need_Body_name_at_28[__builtin_offsetof(Body, name) == 28 ? 1 : -1];
typedef char bindings_need_Body_name_of_40_elements[sizeof(((Body *)0)->name) == 40 ? 1 : -1];
typedef char bindings_need_Body_name_as_unsigned_char[__builtin_types_compatible_p(__typeof__(((Body *)0)->name[0]), unsigned char) ? 1 : -1];
typedef char bindings_need_Body_with_5_fields[sizeof((Body[]){ [0].position = (float3)(0), 0, 0, 0, {}, {} }) == 2 * sizeof(Body) ? 1 : -1];
typedef char bindings_need_Method_aligned_to_4[__alignof__(Method) == 4 ? 1 : -1];
typedef char bindings_need_Method_of_4_bytes[sizeof(Method) == 4 ? 1 : -1];
typedef char bindings_need_EULER_unchanged[EULER == 0UL ? 1 : -1];
typedef char bindings_need_VERLET_unchanged[VERLET == 4UL ? 1 : -1];
typedef char bindings_need_Step_aligned_to_1[__alignof__(Step) == 1 ? 1 : -1];
typedef char bindings_need_Step_of_12_bytes[sizeof(Step) == 12 ? 1 : -1];
typedef char bindings_need_Step_method_at_0[__builtin_offsetof(Step, method) == 0 ? 1 : -1];
typedef char bindings_need_Step_method_as_Method[__builtin_types_compatible_p(__typeof__(((Step *)0)->method), Method) ? 1 : -1];
typedef char bindings_need_Step_dt_at_4[__builtin_offsetof(Step, dt) == 4 ? 1 : -1];
typedef char bindings_need_Step_dt_as_float2[__builtin_types_compatible_p(__typeof__(((Step *)0)->dt), float2) ? 1 : -1];
__kernel void drift(__global Body *, __constant float *, Step, __local float *, global T * log); /* as in the Rust bindings */
#if defined(cl_khr_fp16)
__kernel void shade(__write_only image2d_t, half); /* as in the Rust bindings */
#else
typedef char shade; /* absent, as in the Rust bindings */
#endif
