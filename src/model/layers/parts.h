/* Operators that several kinds of layer, and the model's ends, have in common. */
#pragma once

#include "model/operators.h"

/* The values of the residual stream that a rank holds. */
double part_stream_values(const Operators *ops);

/* Under autocast of all the weights, that stream is in fp32: twice as many 16-bit values. */
double part_stream_widening(const Operators *ops);

/* What a norm keeps of that many values. `widening` is as above. */
void part_keep_for_norm(Operators *ops, double values, double widening);

/* A norm of the residual stream. */
void part_norm(Operators *ops);

/* The same, where its output goes into the next matrix. */
void part_norm_before_matrix(Operators *ops);

void part_residual(Operators *ops);

/* The collectives of a matrix whose outputs are split over TP, and of one whose inputs are. */
void part_column_parallel(Operators *ops, double width);
void part_row_parallel(Operators *ops, double width);

/* A mixer's last row: its matrix back to the residual stream, from `width` on this rank. */
void part_mixer_output(Operators *ops, const char *row, double width, bool has_bias);

/* Between an MLP's two products, for `values` inner values. `output_modules` may make its output
 * again, beside the modules that it lies in. */
void part_activation(Operators *ops, double values, unsigned output_modules);

/* An MLP that TP splits. It continues the last row. */
void part_mlp(Operators *ops, double full_width, const char *second_row);

/* A row in which CP's ranks trade their tokens for heads, or back. */
void part_exchange_heads(Operators *ops, const char *row, Group group, double width);
