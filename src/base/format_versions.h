/* The version of each kind of file that stepsim writes, and the newest that it reads. A new one
 * needs a sample in tests/formats/. That of recorded calls is in recorder/format.h. */
#pragma once

enum {
    CLUSTER_FORMAT_VERSION = 1,
    MODEL_FORMAT_VERSION = 2,
    SWEEP_FORMAT_VERSION = 1,
    WORKLOAD_FORMAT_VERSION = 1,  /* of what `gen` writes, which carries it as stepsim_format */
    JSON_FORMAT_VERSION = 1,      /* of results, and so of a sweep's shards */
    RECORDING_FORMAT_VERSION = 1, /* of `watch --record` */
    DEEPSPEED_OWN_VERSION = 1,    /* of stepsim's member in what `--emit deepspeed` writes */
};
