/*
 * e^x.
 *
 * Worst error: 1.06 ULP with FMA, at 0x1.4ce028p+2; 1.37 without, at 0x1.4cd8d2p+2.
 */
#include "kernels/maths/exponential.h"

GROUP_STAGE(quick, exp_quickly(x))
GROUP_STAGE(careful, exp_carefully(x))

CHOOSING_STAGE(exp_stage)
{
    return all_smaller(v, EXP_NORMAL_LIMIT) ? quick : careful;
}
