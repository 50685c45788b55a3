/* The settings in which a script's launchers say how many GPUs a job takes. They also have the
 * job's environment, under FLAGS_ENVIRONMENT. */
#pragma once

#define ALLOCATION_MARK "@allocation"

/* torchrun, deepspeed or accelerate, which start the processes of a node. */
#define ALLOCATION_LAUNCHER "launcher"
#define ALLOCATION_NODES "nnodes"
#define ALLOCATION_PROCESSES "nproc_per_node"
#define ALLOCATION_INCLUDE "include"
#define ALLOCATION_HOSTS "hostfile"
#define ALLOCATION_DOUBT "doubt" /* the launcher's options may not be all there */

/* A trainer's own command, which starts a process for each GPU that it sees. */
#define ALLOCATION_TRAINER "trainer"

/* srun or mpirun, which start tasks on many nodes, and what they or #SBATCH ask for. */
#define ALLOCATION_SPREADER "spreader"
#define ALLOCATION_SLURM_NODES "nodes"
#define ALLOCATION_TASKS "ntasks"
#define ALLOCATION_NODE_TASKS "ntasks_per_node"
#define ALLOCATION_NODE_GPUS "gpus_per_node"
#define ALLOCATION_TASK_GPUS "gpus_per_task"
#define ALLOCATION_GPUS "gpus"
