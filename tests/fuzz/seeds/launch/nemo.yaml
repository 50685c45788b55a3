trainer:
  devices: 8
  num_nodes: 4
  precision: bf16-mixed
model:
  mcore_gpt: true
  micro_batch_size: 1
  global_batch_size: ${multiply:${trainer.num_nodes}, 32}
  tensor_model_parallel_size: 2
  pipeline_model_parallel_size: 2
  virtual_pipeline_model_parallel_size: 4
  encoder_seq_length: 8192
  num_layers: 32
  hidden_size: 4096
  ffn_hidden_size: 14336
  num_attention_heads: 32
  num_query_groups: 8
  hidden_dropout: 0.0
  normalization: rmsnorm
  bias: false
  activation: fast-swiglu
  position_embedding_type: rope
  share_embeddings_and_output_weights: false
  sequence_parallel: true
  overlap_p2p_comm: true
  fp8: false
  fp8_hybrid: true
  tokenizer:
    model: ${data_dir}/tokenizer.model
  optim:
    name: mcore_distributed_optim
    overlap_grad_sync: true
    overlap_param_sync: true
    betas:
    - 0.9
    - 0.95
