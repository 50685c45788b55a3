/* What stepsim refuses. docs/limits.md states the same figures. */
#pragma once

#include <stdint.h>

#define LIMIT_GPUS 16777216U
#define LIMIT_STAGES 4096U
#define LIMIT_CHUNKS 4096U
#define LIMIT_MICRO_BATCHES 1000000U
#define LIMIT_FILE_ROWS 30000000U
/* Rows that are held once the repeated micro-batches are folded, over all stages. */
#define LIMIT_HELD_ROWS 1000000U
/* Stages x chunks x micro-batches. */
#define LIMIT_PASSES 200000000U
#define LIMIT_OPS 16000000U
#define LIMIT_WORD_BYTES 1000U
#define LIMIT_LINE_BYTES 1048576U
#define LIMIT_MESSAGE_BYTES (UINT64_C(1) << 50)
#define LIMIT_TIME_DAYS 100
/* Below 2^53, so a double holds any simulated time exactly. */
#define LIMIT_TIME_NS (INT64_C(86400000000000) * LIMIT_TIME_DAYS)

#define LIMIT_SLOW_RANKS 1024
#define LIMIT_SLOW_FACTOR 1000

/* Of a network's graph. A host list may name as many hosts as there may be NICs. */
#define LIMIT_NICS 4194304U
#define LIMIT_SWITCHES 1048576U
#define LIMIT_CABLES 16777216U
#define LIMIT_HOST_NICS 1024U
#define LIMIT_HOST_NAME_BYTES 255U
#define LIMIT_SLOW_LINKS 1024U
#define LIMIT_NEIGHBOURS 1024U

#define LIMIT_TOP 1000000U
#define LIMIT_SHARDS 100000U

/* Of a JSON string or value that is asked for. What is skipped may have any size. */
#define LIMIT_JSON_VALUE_BYTES (4U << 20)

/* Of a launch file: its text, and that again once its variables or aliases are expanded. */
#define LIMIT_LAUNCH_BYTES (4U << 20)
#define LIMIT_LAUNCH_KEYS 100000U
#define LIMIT_LAUNCH_DEPTH 64U
/* The bytes that reading a script makes or scans, and the steps that it takes. */
#define LIMIT_SCRIPT_WORK 30000000U
