#include "model/shapes.h"
#include "support/program.h"

/* Enough for every kind that the patterns here have. */
#define MODEL(layers, pattern) "base = llama3-8b\nlayers = " #layers "\nlayer_pattern = " pattern

Test(layer_pattern, counts_groups_and_stars_expand)
{
    static const char *const cases[][2] = {
        {MODEL(7, "(WWA)*/D*\nwindow = 8"), "WWAWWAW/DDDDDDD"},
        {MODEL(7, "A(WA)2W2/D7\nwindow = 8"), "AWAWAWW/DDDDDDD"},
        {MODEL(4, "a - a a / d d - d"), "A-AA/DD-D"},
        {"base = deepseek-v3\nlayers = 5", "LLLLL/DDDSS"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ModelShape shape = shape_of(cases[i][0]);
        expect_pattern(cases[i][0], &shape, cases[i][1]);
    }
}

Test(layer_pattern, a_bad_one_says_why)
{
    static const char *const cases[][2] = {
        {MODEL(4, "AAAA"), "expected mixers, a slash and MLPs"},
        {MODEL(4, "AAA/D*"), "has 3 mixers; expected one for each of the 4 layers"},
        {MODEL(4, "A*/D99999999999999999999"), "MLPs; expected one for each"},
        {MODEL(4, "(AA/D*"), "cannot read '(AA'"},
        {MODEL(4, "()*/D*"), "cannot read '()*'"},
        {MODEL(4, "D*/A*"), "'D' is no kind of mixer"},
        {MODEL(4, "A-AA/D-DD"), "an empty layer"},
        {MODEL(4, "W*/D*"), "the model has no window"},
        {MODEL(4, "A*/D*\nwindow = 8"), "no layer of the model reads window"},
        {MODEL(4, "A*/E*"), "the model has no experts"},
        {"base = mixtral-8x7b\nlayer_pattern = A*/D*",
         "experts is 8, which layer_pattern gainsays"},
        {MODEL(2000, "(AW)*/D*"), "changes too often; the limit is 1023"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_bad_model(cases[i][0], cases[i][1]);
    scratch_write("m.ini", cases[0][0]);
    expect_refusal(1, cases[0][1], "stepsim show m.ini");
}

/* A head of runs and then a period, as real models have; or no order at all. */
static char *random_half(GRand *random, const char *letters, uint32_t layers)
{
    char *half = g_strnfill(layers, ' ');
    uint32_t head = (uint32_t)g_rand_int_range(random, 0, (int)layers + 1);
    uint32_t period = (uint32_t)g_rand_int_range(random, 1, 9);
    for (uint32_t i = 0; i < layers; i++) {
        if (i >= head + period)
            half[i] = half[i - period];
        else if (i > 0 && g_rand_boolean(random))
            half[i] = half[i - 1];
        else
            half[i] = letters[g_rand_int_range(random, 0, (int)strlen(letters))];
    }
    return half;
}

Test(layer_pattern, the_short_form_spells_out_as_it_was)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(13);
    for (int round = 0; round < 2000; round++) {
        ModelShape shape;
        shape_init(&shape, "");
        shape.layers = (uint32_t)g_rand_int_range(random, 1, round % 2 ? 8 : 130);
        g_autofree char *mixers = random_half(random, "AWG-", shape.layers);
        g_autofree char *mlps = random_half(random, "DS", shape.layers);
        g_autofree char *whole = g_strconcat(mixers, "/", mlps, NULL);
        expect_at(whole, layer_pattern_set(&shape, mixers, mlps, NULL) &&
                             layer_pattern_expand(&shape, NULL));
        expect_pattern(shape.layer_pattern, &shape, whole);
    }
}
