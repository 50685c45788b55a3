#include "model/muon.h"

#include "model/piece.h"

enum { ITERATIONS = 5 };

/* With X of m x n, m <= n: A = X X', then A A, and the sum of those times X. */
static double matrix_ns(const Kernels *kernels, double rows, double columns)
{
    double m = MIN(rows, columns);
    double n = MAX(rows, columns);
    const Product products[] = {{m, m, n, 1, .output_bytes = VALUE_BYTES},
                                {m, m, m, 1, .output_bytes = VALUE_BYTES},
                                {m, n, m, 1, .output_bytes = VALUE_BYTES}};
    double time_ns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
        time_ns += kernels_product_ns(kernels, products[i]);
    return ITERATIONS * time_ns;
}

double muon_piece_ns(const Training *training, const Cluster *cluster, uint32_t piece)
{
    const Kernels kernels = {&cluster->gpu, &cluster->stacks[training->recipe.stack]};
    g_autofree Training *whole = g_memdup2(training, sizeof *training);
    whole->layout.tp = whole->layout.etp = 1;
    Operators ops;
    operators_start(&ops, whole, cluster);
    piece_list(&ops, piece);
    double time_ns = 0;
    for (const Operator *op = ops.list; op < ops.list + ops.count; op++) {
        const Matrix *matrix = &op->matrix;
        if (op->kind != OPERATOR_MATRIX || op->scope.is_frozen || !matrix_is_of_layer(matrix))
            continue;
        double first =
            matrix->first_part > 0 ? matrix->first_part : matrix->outputs / matrix->parts;
        double others = matrix->parts - 1;
        time_ns += matrix->count * matrix_ns(&kernels, matrix->inputs, first);
        if (others > 0)
            time_ns += matrix->count * others *
                       matrix_ns(&kernels, matrix->inputs, (matrix->outputs - first) / others);
    }
    return time_ns;
}
