topology: [Ring, FullyConnected, Ring]
npus_count: [2, 3, 4]
bandwidth: [100, 100, 10]
latency: [500, 500, 1000]
