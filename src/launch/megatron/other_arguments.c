/* The arguments that are not simulated: those that change the cost, and those that do not. */
#include "launch/megatron/vocabulary.h"

/* The simulation has these on, as Megatron does unless it is told otherwise. A dump shows the one
 * for an activation or a position embedding as off where the model has none. */
static const struct {
    const char *name;
    const char *needs; /* a switch without which it means nothing, or NULL */
    bool counts_in_dump;
} assumed[] = {
    {"apply_rope_fusion"},
    {"bias_gelu_fusion"},
    {"bias_swiglu_fusion", "swiglu", true},
    {"bias_dropout_fusion", NULL, true},
    {"gradient_accumulation_fusion", NULL, true},
    {"masked_softmax_fusion", NULL, true},
    {"use_mamba_mem_eff_path", NULL, true},
    {"scatter_gather_tensors_in_pipeline"},
    {"align_grad_reduce", "overlap_grad_reduce", true},
    {"tp_comm_bulk_dgrad", "tp_comm_overlap", true},
    {"tp_comm_bulk_wgrad", "tp_comm_overlap", true},
    {"tp_comm_overlap_ag", "tp_comm_overlap", true},
    {"tp_comm_overlap_rs", "tp_comm_overlap", true},
};

/* These change the cost, unless they have one of the values that the simulation assumes. */
static const char *const usual[][2] = {
    {"distributed_backend", "nccl"},
    {"main_params_dtype", "fp32|float32"},
    {"megatron_fsdp_main_params_dtype", "fp32|float32|auto"},
    {"mlp_chunks_for_training", "1"},
    {"moe_combine_bwd_dtype", "bf16|bfloat16"},
    {"moe_dispatch_fwd_dtype", "bf16|bfloat16"},
    {"outer_dp_sharding_strategy", "no_shard"},
    {"transformer_impl", "transformer_engine|local"},
};

/* clang-format off */

/* These do, unless they are off. */
static const char *const costly[] = {
    "offload_param", "apply_residual_connection_post_layernorm",
    "batch_invariant_mode", "cpu_checkpointing", "checkpoint_in_cpu", "partition_activations",
    "create_all_gather_group", "dataloader_inter_document_masking", "reset_attention_mask", "sft",
    "curriculum_learning", "curriculum_learning_legacy", "data_efficiency_curriculum_learning",
    "random_ltd", "ddp_bucket_size", "ddp_num_buckets",
    "ddp_param_name_patterns_for_fp32_local_accumulation",
    "ddp_reduce_scatter_with_fp32_accumulation", "decoder_num_layers", "decoder_seq_length",
    "defer_embedding_wgrad_compute", "delay_offload_until_cuda_graph", "delay_wgrad_compute",
    "delta_offload_bytes_across_pp_ranks", "deterministic_mode",
    "disable_bf16_reduced_precision_matmul", "disable_jit_fuser", "distribute_saved_activations",
    "distribute_checkpointed_activations", "empty_unused_memory_level",
    "enable_full_sharding_in_hsdp", "enable_mhc_connections",
    "encoder_pipeline_model_parallel_size", "encoder_tensor_model_parallel_size",
    "ep_overlap_early_attn_memory_release", "experimental_attention_variant",
    "fake_process_group", "first_last_layers_bf16",
    "fp16_lm_cross_entropy", "fp32_residual_connection", "fp32_allreduce", "fp4_quantizer_factory",
    "fp8_quantizer_factory", "fp8_output_proj", "freeze_all_layers", "fsdp_double_buffer",
    "fused_residual_rmsnorm", "gdp_cutedsl_kernel", "gtp_*nccl_ub", "gtp_remat_opt_in_modules",
    "gtp_remat_reduce_scatter_with_fp32_accumulation", "heterogeneous_layers_config_*",
    "hybrid_context_parallel", "keep_fp8_transpose_cache", "log_max_attention_logit",
    "max_seqlen_per_dp_cp_rank", "megatron_fsdp_enable_fine_grained_param_gather",
    "megatron_fsdp_max_pool_double_buffer", "mla_down_proj_fusion", "moe_expert_capacity_factor",
    "moe_expert_rank_capacity_factor", "moe_extended_tp", "moe_ncclep_zero_copy",
    "moe_pad_expert_input_to_capacity", "moe_paged_stash", "moe_permute_fusion_into_hybridep",
    "moe_shared_expert_overlap", "moe_use_legacy_grouped_gemm", "mtp_hsm", "mtp_standalone",
    "mtp_use_repeated_layer", "mtp_hybrid_override_pattern", "nccl_communicator_config_path",
    "optimizer_cuda_graph", "output_logit_dtype", "overlap_cpu_optimizer_d2h_h2d",
    "overlap_dispatch_backward_with_experts_wgrad", "overlap_p2p_communication_warmup_flush",
    "overlap_p2p_comm_warmup_flush", "overlap_param_gather_with_optimizer_step", "perform_rl_step",
    "qk_clip", "skip_train", "standalone_embedding_stage", "symmetric_ar_type",
    "te_precision_config_file", "torch_fsdp2_no_reshard_after_forward", "tp_comm_overlap_rs_dgrad",
    "use_checkpoint_args", "use_mp_args_from_checkpoint_args", "use_kitchen_attention",
    "use_nccl_ub", "use_ring_exchange_p2p", "use_sharp", "use_tutel",
    "vision_pretraining", "logits_load_dir", "logits_save_dir", "yaml_cfg", "kd", "mos",
    NULL};

static const char *const harmless[] = {
    /* Read only where the model or another argument gives them a meaning. */
    "account_for_*_in_pipeline_split", "activation_offload_fraction", "add_qkv_bias",
    "attention_output_gate", "cross_entropy_fusion_impl", "data_parallel_sharding_strategy",
    "decoder_*_pipeline_num_layers", "disable_bias_linear", "dsa_*", "*_dsa_indexer_*",
    "enable_expert_tensor_parallelism", "expert_interval", "expert_tensor_parallel_size",
    "ffn_hidden_size", "fine_grained_offloading_max_inflight_offloads", "fp4_param_gather",
    "fp4_recipe", "fp8_param_gather", "fp8_recipe", "*fp8_wgrad", "gdp_*", "group_query_attention",
    "hidden_dropout", "hierarchical_context_parallel_sizes", "hybrid_*_ratio", "kv_channels",
    "kv_lora_rank", "linear_attention_freq", "linear_conv_kernel_dim", "linear_*_head_dim",
    "linear_num_*_heads", "main_grads_dtype", "make_vocab_size_divisible_by", "mamba_*",
    "max_position_embeddings", "megatron_fsdp_*_dtype", "mhc_*", "min_offloaded_tensor_size",
    "mlp_type", "moe_enable_deepep", "moe_ffn_hidden_size", "moe_flex_dispatcher_backend",
    "moe_grouped_gemm", "moe_latent_size", "moe_layer_freq", "moe_paged_stash_*",
    "moe_permute_fusion", "moe_shared_expert_*", "moe_token_dispatcher_type",
    "multi_latent_attention", "muon_*", "*_pad_vocab_size", "no_position_embedding",
    "normalization", "num_attention_heads", "num_key_value_heads", "num_layers_at_*_in_bf16",
    "num_layers_per_virtual_pipeline_stage", "num_query_groups",
    "num_virtual_stages_per_pipeline_rank", "offload_modules", "optimizer_offload_fraction",
    "padded_vocab_size", "pipeline_model_parallel_layout", "position_embedding_type", "q_lora_rank",
    "qk_*", "quick_geglu", "recompute_*", "checkpoint_num_layers", "softmax_type", "swiglu", "topk",
    "untie_embeddings_and_output_weights", "use_rotary_position_embeddings",
    "use_transformer_engine_op_fuser", "v_head_dim", "virtual_pipeline_model_parallel_size",
    "vocab_size", "wgrad_deferral_limit", "window_*", "zero_stage", "gated_linear_unit",
    /* Learning. */
    "activation_func_clamp_value", "adam_*", "apply_layernorm_1p", "*query_key_layer_scaling", "apply_wd_to_qk_layernorm",
    "attention_dropout", "attention_softmax_in_fp32", "calculate_per_token_loss", "clip_grad",
    "decoupled_*", "decrease_batch_size_if_needed", "embedding_init_method_std", "*weight_decay*",
    "finetune", "glu_linear_offset", "head_lr_mult", "hysteresis", "init_*", "*loss_scale*",
    "layernorm_epsilon", "lion_*", "lr", "lr_*", "min_lr", "mscale*", "mrope_section",
    "mtp_detach_heads", "mtp_loss_scaling_factor", "mup_*", "use_mup", "no_initialization",
    "no_rope_freq", "norm_epsilon", "openai_gelu", "squared_relu", "rampup_batch_size",
    "relative_attention_*", "rope_*", "rotary_*", "use_rope_scaling", "*seed*", "sgd_momentum",
    "train_iters", "train_samples", "train_tokens", "warmup", "*yarn_*",
    "data_parallel_random_init", "*_param_scheduler", "*_lr_scheduler",
    "phase_transition_iterations", "iterations_to_skip",
    /* Routing. */
    "moe_apply_probs_on_input", "moe_*loss_coeff", "moe_enable_routing_replay",
    "moe_input_jitter_eps", "moe_per_layer_logging", "moe_router_*", "moe_routing_trace_*",
    "moe_token_drop_policy", "moe_*upcycling*", "moe_*_capacity_factor", "moe_min_capacity",
    "disable_moe_token_dropping",
    /* Tuning that moves a step by less than the simulation can tell. */
    "*align_param_gather", "batch_invariant_backend", "*clone_scatter_output_in_embedding",
    "cpu_offloading_retain_pinned_cpu_buffers", "cuda_graph_warmup_steps",
    "ddp_average_in_collective", "ddp_pad_buckets_for_high_nccl_busbw",
    "disable_symmetric_registration", "flash_attention_version", "fp8_amax_*", "fp8_interval",
    "fp8_margin", "fsdp_db_use_persist_buf_on_alloc_fail", "fsdp_manual_registration",
    "high_priority_*", "kitchen_attention_backend", "*manual_gc*", "megatron_fsdp_version",
    "moe_*_num_sms*", "moe_hybridep_*", "moe_mlp_glu_interleave_size", "moe_single_grouped_*",
    "moe_use_grouped_tensor", "no_gradient_reduce_div_fusion", "no_persist_layer_norm",
    "no_pin_cpu_*", "no_use_layer_wise_param_layout", "*async_tensor_model_parallel_allreduce",
    "pipeline_model_parallel_comm_backend", "reuse_grad_buf_for_mxfp8_param_ag",
    "sharp_enabled_group", "suggested_communication_unit_size", "te_rng_tracker",
    "tp_comm_bootstrap_backend", "tp_comm_overlap_cfg", "*_tp_comm_split_*", "train_sync_interval",
    "use_fused_weighted_squared_relu", "use_grouped_gemm_for_*", "use_precision_aware_optimizer",
    "use_te_activation_func", "use_torch_optimizer_for_cpu_offload",
    /* Data. */
    "allow_ambiguous_pad_tokens", "chat_template", "data_*", "*_data_path", "*_data_args_path",
    "dataloader_*", "eod_mask_loss", "fim_*", "merge_file", "mid_level_dataset_surplus",
    "mock_data", "no_create_attention_mask_in_dataloader", "no_data_sharding", "*mmap*",
    "num_dataset_builder_threads", "num_workers", "object_storage_cache_path",
    "per_dataset_sequences_path", "reset_position_ids", "split", "tiktoken_*", "*tokenizer*",
    "trust_remote_code", "use_gigatoken", "vocab_extra_ids", "vocab_file", "*_msc",
    /* Checkpoints, evaluation, logs and restarts. */
    "adlr_*", "app_tag_*", "async_*", "*ckpt*", "calc_ft_timeouts", "check_*", "no_check_*",
    "config_logger_dir", "distrib_optim_fully_reshardable_mem_efficient", "distributed_timeout_*",
    "dump_*", "enable_experimental", "enable_ft_package", "error_injection_*", "eval_*", "exit_*",
    "fault_injector_*", "*flight_recorder_*", "ft_*", "*validation*", "*gloo_process_groups",
    "gpu_sniff_test_interval", "inprocess_*", "lazy_mpu_init", "load", "load_*", "no_load_*",
    "local_rank", "log_*", "logging_level", "logits_*", "memory_snapshot_path",
    "no_barrier_with_level_1_timing", "*one_logger*", "*persistent_*", "nvtx_ranges", "onnx_safe",
    "otel_*", "pretrained_checkpoint", "*profile*", "record_*", "replication*", "rerun_mode",
    "result_rejected_tracker_filename", "run_workload_inspector_server", "save", "save_*",
    "no_save_*", "start_eval_at_iter", "*straggler*", "*strict_fsdp_dtensor_load", "*tensorboard*",
    "test_mode", "timing_log_*", "use_cpu_initialization", "verify_integrity", "wandb_*",
    /* Inference, reinforcement learning, and models other than GPT. */
    "*inference*", "cache_mla_latents", "decode_only_cuda_graphs", "*_prefill", "flash_decode",
    "max_tokens_to_oom", "num_speculative_tokens", "use_legacy_static_engine", "grpo_*",
    "langrl_env_config", "refit_method", "rl_*", "no_rl_*", "bert_*", "biencoder_*",
    "classes_fraction", "dino_*", "embedding_path", "ict_*", "img_?", "indexer_*", "iter_per_epoch",
    "mask_*", "num_channels", "num_classes", "output_bert_embeddings", "patch_dim",
    "query_in_block_prob", "retriever_*", "sample_rate", "short_seq_prob", "swin_backbone_type",
    "use_one_sent_docs", "vision_*",
    /* Megatron-DeepSpeed, whose configuration is read as a file of its own. */
    "deepspeed_*", "no_pipeline_parallel", "create_moe_param_group", "zero_*",
    "contigious_checkpointing", "synchronize_each_layer", "use_contiguous_buffers_in_*",
    "no_contiguous_buffers_in_local_ddp",
    /* Launchers. */
    "master_addr", "master_port", "nnodes", "node_rank", "nproc_per_node",
    NULL};

/* clang-format on */

static void check_assumed(Translation *from)
{
    bool is_fused = g_strcmp0(stated_job_text(from->job, "attention"), "flash") == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(assumed); i++) {
        const char *name = assumed[i].name;
        bool is_idle = (assumed[i].needs && !megatron_is_on(from, assumed[i].needs, false)) ||
                       (!assumed[i].counts_in_dump && settings_find(from->settings, name)) ||
                       (is_fused && g_str_equal(name, "masked_softmax_fusion"));
        if (!megatron_is_on(from, name, true) && !is_idle)
            megatron_state_off(from, name);
    }
}

void megatron_sort_rest(Translation *from)
{
    check_assumed(from);
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (megatron_text(from, usual[i][0]) && !megatron_is(from, usual[i][0], usual[i][1]))
            state_not_modelled(from, usual[i][0]);
    /* A dump shows TP's own shards here. */
    static const char *const shards[][2] = {{"tensor_parallel_num_weight_shards", "tp"},
                                            {"expert_tensor_parallel_num_weight_shards", "etp"}};
    for (size_t i = 0; i < G_N_ELEMENTS(shards); i++)
        if (megatron_count(from, shards[i][0], 1) >
            stated_job_count(from->job, shards[i][1], stated_job_count(from->job, "tp", 1)))
            state_not_modelled(from, shards[i][0]);
    const char *group = "microbatch_group_size_per_vp_stage";
    uint32_t stages = stated_job_count(from->job, "pp", 1);
    if (megatron_count(from, group, stages) != stages && stated_job_count(from->job, "vpp", 1) > 1)
        state_not_modelled(from, megatron_key(from, group));
    translation_sort_rest(from, costly, harmless);
}
