_target_: megatron.bridge.training.config.ConfigContainer
comm_overlap:
  overlap_grad_reduce: true
  overlap_p2p_comm: true
  overlap_param_gather: true
  tp_comm_overlap: null
ddp:
  data_parallel_sharding_strategy: no_shard
  grad_reduce_in_fp32: true
  overlap_grad_reduce: false
  use_distributed_optimizer: true
mixed_precision: bf16_mixed
model:
  _target_: megatron.bridge.models.gpt_provider.GPTModelProvider
  activation_func:
    _call_: false
    _target_: torch.nn.functional.silu
  add_bias_linear: false
  attention_backend:
    _args_:
    - 5
    _call_: true
    _target_: megatron.core.transformer.enums.AttnBackend
  ffn_hidden_size: 14336
  fp8: null
  gated_linear_unit: true
  hidden_dropout: 0.0
  hidden_size: 4096
  normalization: RMSNorm
  num_attention_heads: 32
  num_layers: 32
  num_query_groups: 8
  pipeline_model_parallel_size: 2
  position_embedding_type: rope
  seq_length: 8192
  sequence_parallel: true
  share_embeddings_and_output_weights: false
  tensor_model_parallel_size: 2
  virtual_pipeline_model_parallel_size: 4
  vocab_size: 128256
optimizer:
  exp_avg_dtype:
    _call_: false
    _target_: torch.float32
  lr: 0.0003
  optimizer: adam
peft: null
train:
  global_batch_size: 128
  micro_batch_size: 1
