#include "comm/tuner.h"

#include "base/names.h"

const char *const tuner_names[TUNER_COUNT + 1] = {"nccl", "aws", "aws-2024-12", "aws-model", NULL};

static const struct {
    const char *product;
    const char *platform; /* in configs/tuners/aws-regions.csv */
    AwsModel model;
} products[] = {
    {"p5.48xlarge", "p5", {20, 12.5, 4, true}},
    {"p5e.48xlarge", "p5", {20, 12.5, 4, true}},
    {"p5en.48xlarge", "p5en", {18, 25, 2}},
    {"p6-b200.48xlarge", "p6-b200"},
    {"p6-b300.48xlarge", "p6-b300"},
};

void tuner_init(Tuner *tuner, TunerKind kind, const char *product)
{
    *tuner = (Tuner){.kind = kind};
    g_strlcpy(tuner->product, product, sizeof tuner->product);
    for (size_t i = 0; i < G_N_ELEMENTS(products) && kind != TUNER_NCCL; i++) {
        if (!g_str_equal(products[i].product, product))
            continue;
        if (kind == TUNER_AWS_MODEL)
            tuner->model = products[i].model;
        /* Asked for a model that it lacks, the plugin keeps to its regions. */
        if (tuner->model.rails == 0)
            aws_regions_load(&tuner->regions, kind == TUNER_AWS_2024_12 ? AWS_2024_12 : AWS_2026_08,
                             products[i].platform);
    }
}

void tuner_add_notes(const Tuner *tuner, Notes *notes)
{
    if (!notes || tuner->kind == TUNER_NCCL || tuner->model.rails > 0)
        return;
    if (tuner->regions.region_count > 0) {
        if (tuner->kind == TUNER_AWS_MODEL)
            notes_add(notes, "the AWS tuner has no model of %s, so it uses its regions",
                      tuner->product);
        return;
    }
    const char *names[G_N_ELEMENTS(products) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
        names[i] = products[i].product;
    g_autofree char *known = names_join(names);
    notes_add(notes,
              "--tuner %s does not cover the product '%s', so it always defers to NCCL; "
              "--tuner aws covers a --product of %s",
              tuner_names[tuner->kind], tuner->product, known);
}

Pair tuner_answer(const Tuner *tuner, const NcclTable *table, uint64_t bytes)
{
    if (tuner->kind == TUNER_NCCL)
        return table->entry_count > 0 ? nccl_table_choose(table, bytes)->pair : PAIR_NONE;
    return tuner->model.rails > 0 ? aws_model_choose(&tuner->model, table, bytes)
                                  : aws_regions_choose(&tuner->regions, table, bytes);
}

const NcclEntry *tuner_resolve(const Tuner *tuner, const NcclTable *table, uint64_t bytes)
{
    const NcclEntry *forced = nccl_table_find(table, tuner_answer(tuner, table, bytes));
    return forced ? forced : nccl_table_choose(table, bytes);
}
