/* A network from a file, whose kind is found by its content. */
#pragma once

#include "base/text_reader.h"
#include "cluster/cluster.h"
#include "network/graph.h"

/* It is finished, and every host has a NIC. The cluster gives what the file lacks. */
Network *topology_file_read(TextReader *reader, const Cluster *cluster, Notes *notes,
                            GError **error);
