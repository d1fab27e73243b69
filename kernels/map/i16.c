/* The stages on i16 lanes, for programs whose every value is proved to fit. */
#include "kernels/map/stage.h"

typedef int16_t lane;
typedef vi16 vlane;
typedef vu16 vlane_unsigned;
#define vlane_splat vi16_splat
#define vlane_max vi16_max
#define vlane_min vi16_min

#include "kernels/map/integer.h"

SIMD_INLINE vi8 pack_i8(const vf32 v[2])
{
    return vi8_pack((vi16)v[0], (vi16)v[1]);
}

SIMD_INLINE vu8 pack_u8(const vf32 v[2])
{
    return vu8_pack((vi16)v[0], (vi16)v[1]);
}

NARROW_STAGES(i8, int8_t, vi16_load_i8, INT8_MIN, INT8_MAX)
NARROW_STAGES(u8, uint8_t, vi16_load_u8, 0, UINT8_MAX)
PACKING_STAGE(i8, 2, pack_i8)
PACKING_STAGE(u8, 2, pack_u8)

const struct stage_set ISA_SYMBOL(i16_stages) = {
    .compute = {INTEGER_ROWS},
    .load =
        {
            [TD_I16] = BINARY_ROW(load),
            [TD_I8] = BINARY_ROW(load_i8),
            [TD_U8] = BINARY_ROW(load_u8),
        },
    .store =
        {
            [TD_I16] = (stage_function)store,
            [TD_I8] = (stage_function)store_i8,
            [TD_U8] = (stage_function)store_u8,
        },
    .store_streaming = {[TD_I16] = (stage_function)store_streaming},
    .saturate =
        {
            [TD_I8] = (stage_function)saturate_i8,
            [TD_U8] = (stage_function)saturate_u8,
        },
};
