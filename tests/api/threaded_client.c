/* Makes every kind of call on several threads at once, with the public header alone. Each must give
 * the bytes that it gives afterwards, on one thread. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "stepsim.h"

enum { THREADS = 4, MOST_WORDS = 16 };

static const char config[] =
    "{\"model_type\": \"llama\", \"hidden_size\": 1024, \"intermediate_size\": 4096,"
    " \"num_attention_heads\": 8, \"num_hidden_layers\": 4, \"vocab_size\": 32000}";
static const char runs[] = "model,gpus,tp,seq_len,global_batch,step_time_s\n"
                           "llama3-8b,64,2,8192,128,2.2\nllama3-8b,32,2,8192,128,4.4\n";
static const char script[] = "torchrun --nproc_per_node 8 pretrain_gpt.py --num-layers 4 --bf16 "
                             "--hidden-size 1024 --num-attention-heads 8 --seq-length 1024 "
                             "--micro-batch-size 1 --global-batch-size 8 --vocab-size 32000\n";

/* A command, its argument, and pairs of a name and a value. */
static const char *const calls[][MOST_WORDS] = {
    {"run", NULL, "model", "config", "gpus", "16", "pp", "2", "global_batch", "16", "seq", "1024",
     "what_if", "yes"},
    {"run", "script"},
    {"run", NULL, "model", "no-such-model"},
    {"sweep", NULL, "model", "config", "gpus", "4,8", "global_batch", "8", "seq", "1024", "jobs",
     "2"},
    {"compare", "runs"},
    {"coll", "all_reduce", "nodes", "2", "comm", "nccl"},
    {"net", NULL, "nodes", "8", "set", "nodes_per_leaf=2"},
};
enum { CALLS = sizeof calls / sizeof *calls, FAILING_CALL = 2 };

static bool go_on(const StepsimProgress *progress, void *data)
{
    (void)data;
    return *progress->activity != '\0';
}

/* All that the call gives, which the caller frees. */
static char *answer(size_t index)
{
    const char *const *words = calls[index];
    StepsimCall *call = stepsim_call_new(words[0]);
    stepsim_call_add_file(call, "config", config);
    stepsim_call_add_file(call, "runs", runs);
    stepsim_call_add_file(call, "script", script);
    if (words[1])
        stepsim_call_add_argument(call, words[1]);
    for (size_t i = 2; words[i]; i += 2)
        stepsim_call_set(call, words[i], words[i + 1]);
    stepsim_call_on_progress(call, index % 2 ? go_on : NULL, NULL);
    if ((stepsim_call_run(call) != STEPSIM_OK) != (index == FAILING_CALL)) {
        fprintf(stderr, "call %zu: %s\n", index, stepsim_call_error(call));
        abort();
    }
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputs(index == FAILING_CALL ? stepsim_call_error(call) : stepsim_describe(), out);
    for (StepsimFormat format = STEPSIM_TABLE; format <= STEPSIM_PAGE; format++)
        stepsim_call_write(call, format, 0, out);
    fclose(out);
    stepsim_call_free(call);
    return text;
}

static void *answer_all(void *data)
{
    char **answers = data;
    for (size_t i = 0; i < CALLS; i++)
        answers[i] = answer(i);
    return NULL;
}

int main(void)
{
    char *answers[THREADS][CALLS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, answer_all, answers[i]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int differences = 0;
    for (size_t call = 0; call < CALLS; call++) {
        char *alone = answer(call);
        for (size_t i = 0; i < THREADS; i++) {
            differences += strcmp(alone, answers[i][call]) != 0;
            free(answers[i][call]);
        }
        free(alone);
    }
    printf("%d of %d answers differ\n", differences, THREADS * CALLS);
    return differences > 0;
}
