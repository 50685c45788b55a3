base_model: unsloth/Llama-3.2-1B-Instruct
adapter: qlora
load_in_4bit: true
lora_r: 32
lora_target_modules: [q_proj, k_proj, v_proj, o_proj]
sequence_len: 1024
sample_packing: true
micro_batch_size: 2
gradient_accumulation_steps: 3
optimizer: paged_adamw_8bit
plugins:
  - axolotl.integrations.cut_cross_entropy.CutCrossEntropyPlugin
