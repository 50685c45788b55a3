model_name_or_path: meta-llama/Llama-3.2-1B
dataset_name: ours/tickets
max_length: 512
per_device_train_batch_size: 4
gradient_accumulation_steps: 2
attn_implementation: eager
