/* The stages on i32 lanes, which hold every integer dtype, and those that move 32-bit lanes. */
#include "kernels/map/stage.h"

typedef int32_t lane;
typedef vi32 vlane;
typedef vu32 vlane_unsigned;
#define vlane_splat vi32_splat
#define vlane_max vi32_max
#define vlane_min vi32_min

#include "kernels/map/integer.h"

SIMD_INLINE vi16 pack_i16(const vf32 v[2])
{
    return vi16_pack((vi32)v[0], (vi32)v[1]);
}

SIMD_INLINE vu16 pack_u16(const vf32 v[2])
{
    return vu16_pack((vi32)v[0], (vi32)v[1]);
}

SIMD_INLINE vi8 pack_i8(const vf32 v[4])
{
    return vi8_pack(pack_i16(v), pack_i16(v + 2));
}

SIMD_INLINE vu8 pack_u8(const vf32 v[4])
{
    return vu8_pack(pack_i16(v), pack_i16(v + 2));
}

UNARY_STAGE(vf32_from_i32, vi32)
NARROW_STAGES(i16, int16_t, vi32_load_i16, INT16_MIN, INT16_MAX)
NARROW_STAGES(u16, uint16_t, vi32_load_u16, 0, UINT16_MAX)
NARROW_STAGES(i8, int8_t, vi32_load_i8, INT8_MIN, INT8_MAX)
NARROW_STAGES(u8, uint8_t, vi32_load_u8, 0, UINT8_MAX)
PACKING_STAGE(i16, 2, pack_i16)
PACKING_STAGE(u16, 2, pack_u16)
PACKING_STAGE(i8, 4, pack_i8)
PACKING_STAGE(u8, 4, pack_u8)

const struct stage_set ISA_SYMBOL(i32_stages) = {
    .compute = {INTEGER_ROWS, [OP_TO_F32] = UNARY_ROW(vf32_from_i32)},
    .load =
        {
            [TD_F32] = BINARY_ROW(load),
            [TD_I32] = BINARY_ROW(load),
            [TD_I16] = BINARY_ROW(load_i16),
            [TD_U16] = BINARY_ROW(load_u16),
            [TD_I8] = BINARY_ROW(load_i8),
            [TD_U8] = BINARY_ROW(load_u8),
        },
    .store =
        {
            [TD_F32] = (stage_function)store,
            [TD_I32] = (stage_function)store,
            [TD_I16] = (stage_function)store_i16,
            [TD_U16] = (stage_function)store_u16,
            [TD_I8] = (stage_function)store_i8,
            [TD_U8] = (stage_function)store_u8,
        },
    .store_streaming =
        {
            [TD_F32] = (stage_function)store_streaming,
            [TD_I32] = (stage_function)store_streaming,
        },
    .saturate =
        {
            [TD_I16] = (stage_function)saturate_i16,
            [TD_U16] = (stage_function)saturate_u16,
            [TD_I8] = (stage_function)saturate_i8,
            [TD_U8] = (stage_function)saturate_u8,
        },
};
