#include "kernel_timings.h"

#include <math.h>

#include "base/names.h"
#include "base/units.h"
#include "cluster/cluster_file.h"
#include "study.h"

#define VALUE_BYTES 2.0
#define FP32_SUM_BYTES 8.0

/* These describe the benchmarks, not training. results/measured/README.md says how they were found.
 */
#define CACHE_US 10.0
#define ROUTING_US 35.0
#define HOPPER_FP8_CAST_BYTES 6.9
static const struct {
    double fixed_us;
    double bytes_a_value;
} input_casts[] = {[OPERANDS_FP8] = {12, 8.4}, [OPERANDS_FP4] = {8, 4.5}};

typedef struct {
    const Table *table;
    guint index;
} Cells;

static double number(Cells row, const char *column)
{
    return cell_number(row.table, row.index, column);
}

static bool has(Cells row, const char *column, const char *text)
{
    return g_str_equal(cell_text(row.table, row.index, column), text);
}

static Operands operands_of(Cells row)
{
    if (has(row, "dtype", "nvfp4"))
        return OPERANDS_FP4;
    return has(row, "dtype", "fp8") ? OPERANDS_FP8 : OPERANDS_16_BIT;
}

static int fold_of(double size)
{
    return (int)lround(log2(size)) % FOLDS;
}

static void read_product(Cells row, Timing *timing)
{
    Product product = {
        number(row, "m"),      number(row, "n"),
        number(row, "k"),      number(row, "groups"),
        operands_of(row),      has(row, "adds_to_fp32", "1") ? FP32_SUM_BYTES : VALUE_BYTES,
        .is_kernel_each = true};
    timing->products[0] = product;
    timing->kind = product.count > 1               ? "experts, a kernel each"
                   : has(row, "source", "simumax") ? "products, all three passes"
                                                   : "products";
    timing->fold = fold_of(product.k);
    timing->other_us = input_casts[product.operands].fixed_us;
    bool is_hopper_fp8 = product.operands == OPERANDS_FP8 && g_str_has_prefix(timing->gpu, "h");
    timing->other_bytes =
        product.m * product.k *
        (is_hopper_fp8 ? HOPPER_FP8_CAST_BYTES : input_casts[product.operands].bytes_a_value);
}

static void read_passes(Cells row, Timing *timing)
{
    timing->has_forward = !has(row, "pass", "backward");
    timing->has_backward = !has(row, "pass", "forward");
}

static const char *attention_kind(Cells row)
{
    if (has(row, "source", "fa2"))
        return "FlashAttention-2";
    if (has(row, "source", "aic-vllm"))
        return "attention of another library";
    if (has(row, "pass", "backward"))
        return "attention, backward";
    if (!has(row, "window", "0"))
        return "attention in a window";
    return number(row, "qk_head_dim") > number(row, "v_head_dim") ? "attention, unequal widths"
                                                                  : "attention";
}

static void read_attention(Cells row, Timing *timing)
{
    double batch = number(row, "batch");
    double seq = number(row, "seq_len");
    double window = has(row, "window", "0") ? seq : number(row, "window");
    AttentionShape shape = {
        .heads = batch * number(row, "heads"),
        .queries = seq,
        .context = seq,
        .keys = window - window * window / (2 * seq),
        .piece = seq,
        .qk_dim = number(row, "qk_head_dim"),
        .v_dim = number(row, "v_head_dim"),
        .is_fp8 = operands_of(row) == OPERANDS_FP8,
    };
    timing->attention = shape;
    timing->kind = attention_kind(row);
    timing->is_fa2 = has(row, "source", "fa2");
    timing->is_fitted = !has(row, "source", "aic-vllm");
    timing->fold = fold_of(seq);
    read_passes(row, timing);
    /* Inference copies keys and values to its cache, and TensorRT-LLM turns the queries too. */
    bool turns_queries = has(row, "source", "aic-trtllm");
    if (turns_queries || has(row, "source", "aic-sglang")) {
        double width = batch * number(row, "kv_heads") * (shape.qk_dim + shape.v_dim) +
                       (turns_queries ? shape.heads * shape.qk_dim : 0);
        timing->other_us = CACHE_US;
        timing->other_bytes = 2 * VALUE_BYTES * seq * width;
    }
}

static void read_scan(Cells row, Timing *timing)
{
    static const char *const names[SCAN_COUNT + 1] = {"delta_net", "kimi", "mamba", NULL};
    int kind = names_find(names, cell_text(row.table, row.index, "kind"));
    g_assert(kind >= 0);
    timing->scan =
        (ScanShape){(ScanKind)kind, number(row, "seq_len"), 1e9 * number(row, "forward_gflop")};
    timing->kind = "scans";
    read_passes(row, timing);
}

/* A whole layer: the tokens are sorted, go through a gated MLP, and are summed again. */
static void read_experts(Cells row, Timing *timing)
{
    double hidden = number(row, "hidden");
    double width = number(row, "expert_ffn_hidden");
    double rows = number(row, "tokens") * number(row, "top_k") / number(row, "experts");
    double experts = number(row, "experts") / number(row, "ep");
    timing->products[0] =
        (Product){rows, 2 * width, hidden, experts, operands_of(row), VALUE_BYTES};
    timing->products[1] = (Product){rows, hidden, width, experts, operands_of(row), VALUE_BYTES};
    timing->kind = "a layer of fused experts";
    timing->is_fitted = false;
    timing->other_us = ROUTING_US;
    timing->other_bytes =
        VALUE_BYTES * (3 * experts * rows * (hidden + width) + number(row, "tokens") * hidden);
}

static uint32_t site_of(Timings *timings, const char *gpu, bool is_slow_node, const Ini *fitted)
{
    const char *name = is_slow_node ? SLOW_NODE : gpu;
    for (guint i = 0; i < timings->sites->len; i++)
        if (g_str_equal(((const Cluster *)timings->sites->pdata[i])->name, name))
            return i;
    g_autoptr(Ini) overrides = ini_new(NULL);
    ini_set(overrides, "name", name, 0);
    ini_set(overrides, "gpu", gpu, 0);
    ini_set(overrides, "sustained_clock", "1", 0);
    ini_set(overrides, "sustained_fp4", "1", 0);
    ini_set(overrides, "sm_GBps", "0", 0);
    if (is_slow_node)
        ini_set(overrides, "kernel_family", SLOW_NODE, 0);
    GError *error = NULL;
    g_autoptr(Ini) file = cluster_read("dgx-h100", NULL);
    Cluster *cluster = g_new(Cluster, 1);
    cluster_resolve_with(file, overrides, fitted, NULL, cluster, &error);
    check(error);
    g_ptr_array_add(timings->sites, cluster);
    return timings->sites->len - 1;
}

Timings *timings_load(const Ini *fitted)
{
    static const struct {
        const char *path;
        void (*read)(Cells, Timing *);
    } files[TABLE_COUNT] = {
        [TABLE_PRODUCTS] = {"results/measured/kernels/products.csv", read_product},
        [TABLE_ATTENTION] = {"results/measured/kernels/attention.csv", read_attention},
        [TABLE_SCANS] = {"results/measured/kernels/scans.csv", read_scan},
        [TABLE_EXPERTS] = {"results/measured/kernels/experts.csv", read_experts},
    };
    Timings *timings = g_new(Timings, 1);
    *timings = (Timings){g_array_new(FALSE, FALSE, sizeof(Timing)),
                         g_ptr_array_new_with_free_func(g_free)};
    for (TimingTable which = 0; which < TABLE_COUNT; which++) {
        GError *error = NULL;
        g_autoptr(Table) table =
            table_load(files[which].path, (const char *const[]){"gpu", "time_us", NULL}, &error);
        check(error);
        for (Cells row = {table}; row.index < table_row_count(table); row.index++) {
            Timing timing = {.table = which,
                             .gpu = g_intern_string(cell_text(table, row.index, "gpu")),
                             .dtype = g_intern_string(cell_text(table, row.index, "dtype")),
                             .is_fitted = true,
                             .fold = NO_FOLD,
                             .measured_ns = number(row, "time_us") * NS_PER_US};
            files[which].read(row, &timing);
            timing.kind = g_intern_string(timing.kind);
            bool is_slow_node = which == TABLE_PRODUCTS && has(row, "source", "simumax");
            timing.site = site_of(timings, timing.gpu, is_slow_node, fitted);
            g_array_append_val(timings->rows, timing);
        }
    }
    return timings;
}

void timings_free(Timings *timings)
{
    g_array_unref(timings->rows);
    g_ptr_array_unref(timings->sites);
    g_free(timings);
}

static double pass_ns(const Kernels *kernels, const Timing *timing, bool is_backward)
{
    return timing->table == TABLE_SCANS ? kernels_scan_ns(kernels, timing->scan, is_backward)
                                        : kernels_flash_ns(kernels, timing->attention, is_backward);
}

double timings_ratio(const Timings *timings, guint index)
{
    static const Stack plain = {.attention_share = 1};
    const Timing *timing = &g_array_index(timings->rows, Timing, index);
    const Gpu *gpu = &((const Cluster *)timings->sites->pdata[timing->site])->gpu;
    const Kernels kernels = {gpu, &plain, !timing->is_fa2};
    double time_ns =
        timing->other_us * NS_PER_US + timing->other_bytes / (gpu->hbm_GBps * gpu->hbm_efficiency);
    for (size_t i = 0; i < G_N_ELEMENTS(timing->products) && timing->products[i].count > 0; i++)
        time_ns += kernels_product_ns(&kernels, timing->products[i]);
    if (timing->has_forward)
        time_ns += pass_ns(&kernels, timing, false);
    if (timing->has_backward)
        time_ns += pass_ns(&kernels, timing, true);
    return time_ns / timing->measured_ns;
}
