/* The samples describe Llama 3 8B, so each must give the step of the same flags. */
#include "support/expect.h"
#include "support/program.h"

#define SAMPLES "$ROOT/tests/fuzz/seeds/launch/"
#define RUN "stepsim run --format json "
#define LLAMA "--model llama3-8b --gpus 32 --tp 2 --pp 2 --vpp 4 --global-batch 128 --seq 8192 "
#define NEMO(edit) "sed '" edit "' " SAMPLES "nemo.yaml >j.yaml && " RUN "j.yaml --vocab 128256"
#define BRIDGE(edit) "sed '" edit "' " SAMPLES "bridge.yaml >j.yaml && " RUN "j.yaml --gpus 32"

static void expect_job(const char *command, const char *flags)
{
    g_autoptr(json_object) read = shell_json("%s", command);
    g_autoptr(json_object) typed = shell_json(RUN LLAMA "%s", flags);
    expect_near(json_number(read, "/step_us"), json_number(typed, "/step_us"), 1e-3);
    expect_equal(json_length(read, "/not_modelled"), 0);
    expect_lacks(json_notes(read), "not known");
}

Test(launch_nemo, the_yaml_gives_the_job_of_the_same_flags)
{
    expect_job(NEMO(""), "");
    expect_job(NEMO("s/fp8: false/fp8: True/"), "--precision fp8");
    expect_job(NEMO("s/mcore_distributed_optim/fused_adam/; s/_sync: true/_sync: false/"),
               "--zero 0 --overlap wg,pp");
    expect_job(NEMO("$a\\    grad_sync_dtype: bf16"), "--gradients 16-bit");
    expect_job(NEMO("$a\\  activations_checkpoint_granularity: full"), "--recompute full");
    expect_job(NEMO("$a\\  peft: {peft_scheme: lora, lora_tuning: {adapter_dim: 8}}"),
               "--lora-rank 8 --lora-targets qkv");
}

Test(launch_nemo, references_are_followed_where_they_are_needed)
{
    expect_job(NEMO("s/14336/${divide_ceil:${multiply:7, ${.hidden_size}}, 2}/"), "");
    expect_job(NEMO("s/14336/${oc.decode:${oc.env:WIDTH,14336}}/"), "");
    expect_job(NEMO("s/groups: 8/groups: ${training.trainer.devices}/"), "");
    expect_refusal(1, "j.yaml:26: model.fp8: the value is not in the file", "%s",
                   NEMO("s/fp8: false/fp8: ${.fp8}/"));
    expect_refusal(1, "the references grow too large",
                   "{ cat " SAMPLES "nemo.yaml; echo 'a0: x'; for i in $(seq 40); do "
                   "echo \"a$i: \\${a$((i-1))}\\${a$((i-1))}\"; done; } >j.yaml; " RUN "j.yaml");
}

Test(launch_nemo, a_scripts_overrides_lie_over_the_file_that_it_names)
{
    scratch_write("n.sh", "python megatron_gpt_pretraining.py --config-name=base "
                          "+model.override_vocab_size=128256 model.fp8=True\n");
    expect_job("cp " SAMPLES "nemo.yaml base.yaml && " RUN "--launch n.sh", "--precision fp8");
}

Test(launch_nemo, a_tilde_removes_a_key)
{
    scratch_write("n.sh", "python megatron_gpt_pretraining.py --config-name base "
                          "~model.virtual_pipeline_model_parallel_size\n");
    g_autoptr(json_object) job =
        shell_json("cp " SAMPLES "nemo.yaml base.yaml && " RUN "n.sh --vocab 128256");
    expect_equal(json_number(job, "/settings/vpp"), 1);
}

Test(launch_nemo, messages_have_the_files_own_names)
{
    expect_refusal(1, "j.yaml:12: model.encoder_seq_length:", "%s", NEMO("s/8192/many/"));
    g_autoptr(json_object) job = shell_json("%s", NEMO("$a\\  sharp: true\\n  our_key: secret"));
    expect_text(json_text(job, "/not_modelled/0"), "model.sharp");
    expect_contains(json_notes(job), "ignored: model.our_key");
    expect_lacks(json_notes(job), "secret");
}

Test(launch_nemo, bridges_saved_config_gives_the_job_of_the_same_flags)
{
    expect_job(BRIDGE(""), "");
    expect_job(BRIDGE("s/bf16_mixed/bf16_with_fp8_current_scaling_mixed/"),
               "--precision fp8 --fp8-param-gather");
    expect_job(BRIDGE("s/- 5/- 3/"), "--attention unfused");
    expect_job(BRIDGE("s/peft: null/peft: {_target_: a.LoRA, dim: 16}/"), "--lora-rank 16");
    expect_job(BRIDGE("/num_layers/d; s/GPTModelProvider/Llama31ModelProvider8B/"), "");
    expect_job(BRIDGE("s/num_layers.*/hf_model_id: meta-llama\\/Meta-Llama-3-8B/"), "");
}

Test(launch_nemo, an_override_of_a_recipe_asks_for_the_rest)
{
    scratch_write("o.yaml", "train: {global_batch_size: 64}\ndataset: {seq_length: 2048}\n");
    expect_refusal(1, "expected --model and --gpus", RUN "o.yaml");
    g_autoptr(json_object) job = shell_json(RUN "o.yaml --model llama3-8b --gpus 8");
    expect_equal(json_number(job, "/settings/zero"), 1);
    expect_contains(json_notes(job), "holds only part of its recipe");
}
