/* What mixers that carry a state along the sequence do after their input matrices. */
#pragma once

#include "model/operators.h"

/* Widths and FLOPs are for one token, on one TP rank. */
typedef struct {
    ScanKind scan;
    double flops;
    double projected; /* all that the input matrices give */
    double convolved; /* of that, what goes through the short convolution */
    double output;
    double kept;
    bool has_output_bias;
} Recurrence;

/* The convolution, the scan, the gated norm and the output matrix. CP trades tokens for heads
 * round them, since a state cannot go round a ring. */
void recurrent_list(Operators *ops, const Recurrence *recurrence);

/* The FLOPs of the delta rule for one head and token, and the tokens of its chunks. */
enum { DELTA_CHUNK = 64 };
static inline double delta_rule_flops(double key_dim, double value_dim)
{
    return 6 * key_dim * value_dim + 2 * DELTA_CHUNK * (3 * key_dim + 2 * value_dim);
}
