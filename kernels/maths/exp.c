/* e^x. */
#include "kernels/maths/exponential.h"

GROUP_STAGE(quick, exp_quickly(x))
GROUP_STAGE(careful, exp_carefully(x))

CHOOSING_STAGE(exp_stage)
{
    return all_smaller(v, EXP_NORMAL_LIMIT) ? quick : careful;
}
