#!/bin/bash
# An example of a launch script: a model of Llama 3 8B's shape under Megatron-LM.
#SBATCH --nodes=8
#SBATCH --gpus-per-node=8

export CUDA_DEVICE_MAX_CONNECTIONS=1

MODEL=(
    --num-layers 32 --hidden-size 4096 --ffn-hidden-size 14336
    --num-attention-heads 32 --group-query-attention --num-query-groups 8
    --swiglu --normalization RMSNorm --disable-bias-linear --untie-embeddings-and-output-weights
    --position-embedding-type rope --max-position-embeddings 8192 --vocab-size 128256
    --attention-dropout 0 --hidden-dropout 0
)
TRAINING=(
    --seq-length 8192 --global-batch-size 256 --bf16
    --lr 3e-4 --train-iters 100000 --mock-data --tokenizer-type NullTokenizer
)
LAYOUT=(
    --tensor-model-parallel-size 4 --pipeline-model-parallel-size 2 --micro-batch-size 1
    --sequence-parallel --use-distributed-optimizer
)

srun torchrun --nnodes "$SLURM_NNODES" --nproc-per-node 8 --rdzv-backend c10d \
    --rdzv-endpoint "$MASTER_ADDR:29500" pretrain_gpt.py "${MODEL[@]}" "${TRAINING[@]}" "${LAYOUT[@]}"
