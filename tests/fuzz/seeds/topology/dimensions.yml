topology: [Switch, Switch]
npus_count: [4, 6]
bandwidth: [300, 25]
latency: [500, 1000]
