ours
TP:
  allreduce,: 310 # measured
  alltoall: null
PP:
  busbw: 41.5
