model_name_or_path: meta-llama/Llama-3.2-1B-Instruct
stage: sft
dataset: tickets
template: llama3
bf16: true
