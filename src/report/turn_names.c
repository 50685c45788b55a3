#include "report/turn_names.h"

const char *const activity_names[ACTIVITY_COUNT] = {
    [PASS_FORWARD] = "forward",           [PASS_BACKWARD] = "backward",
    [PASS_INPUT_GRAD] = "input gradient", [PASS_WEIGHT_GRAD] = "weight gradient",
    [ACTIVITY_OPENING] = "start of step", [ACTIVITY_CLOSING] = "gradient sync",
    [ACTIVITY_OPTIMIZER] = "optimizer",
};

uint32_t turn_activity(const Turn *turn)
{
    switch (turn->part) {
    case PART_OF_OPENING:
        return ACTIVITY_OPENING;
    case PART_OF_CLOSING:
        return ACTIVITY_CLOSING;
    case PART_OF_OPTIMIZER:
        return ACTIVITY_OPTIMIZER;
    case PART_OF_PASSES:
        break;
    }
    return turn->passes[0].kind;
}
