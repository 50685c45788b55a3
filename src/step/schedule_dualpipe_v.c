/* DeepSeek's DualPipe-V: the model runs down the stages and back, and in the steady state a forward
 * pass of one chunk is paired with a backward pass of the other. */
#include "step/schedule.h"

/* Passes that are repeated. F, B, I and W are the kinds, and & joins two passes. */
typedef struct {
    uint32_t repeats;
    uint32_t length;
    const char *passes[4];
    bool splits_second_half;
} Phrase;

static Pass pass_of(const char *text)
{
    PassKind kind = text[0] == 'F'   ? PASS_FORWARD
                    : text[0] == 'B' ? PASS_BACKWARD
                    : text[0] == 'I' ? PASS_INPUT_GRAD
                                     : PASS_WEIGHT_GRAD;
    return (Pass){kind, text[1] == '1', .joins_next = g_str_has_suffix(text, "&")};
}

static bool next_pass(const Pipeline *pipeline, uint32_t stage, const PassCounts *taken, Pass *pass)
{
    uint32_t later = pipeline->stages - stage - 1;
    uint32_t steady = pipeline->micro_batches - 2 * pipeline->stages + stage + 1;
    const Phrase phrases[] = {
        {2 * later, 1, {"F0"}},          {stage + 1, 2, {"F0", "F1"}},
        {later, 3, {"I1", "W", "F1"}},   {steady, 4, {"F0&", "B1", "F1&", "B0"}},
        {later, 3, {"B1", "F1&", "B0"}}, {stage + 1, 2, {"B1", "B0"}, true},
        {later, 2, {"W", "I0"}},         {stage + 1, 1, {"W"}},
    };
    uint32_t turn = taken->all;
    for (const Phrase *phrase = phrases; phrase < phrases + G_N_ELEMENTS(phrases); phrase++) {
        if (turn < phrase->repeats * phrase->length) {
            *pass = pass_of(phrase->passes[turn % phrase->length]);
            if (phrase->splits_second_half && turn >= phrase->repeats)
                pass->kind = PASS_INPUT_GRAD;
            return true;
        }
        turn -= phrase->repeats * phrase->length;
    }
    return false;
}

static char *objection(const Pipeline *pipeline)
{
    if (pipeline->chunks != 2)
        return g_strdup_printf("it has two chunks a stage, not %u; expected --vpp 2",
                               pipeline->chunks);
    if (pipeline->micro_batches >= 2 * pipeline->stages)
        return NULL;
    return g_strdup_printf("it needs two micro-batches for each stage, and has %u; expected %u or "
                           "more, or fewer stages",
                           pipeline->micro_batches, 2 * pipeline->stages);
}

static bool can_pair(G_GNUC_UNUSED const Pipeline *pipeline)
{
    return true;
}

const Schedule dualpipe_v_schedule = {
    next_pass,        objection, can_pair, .overlaps_sends = true, .splits_backward = true,
    .is_folded = true};
