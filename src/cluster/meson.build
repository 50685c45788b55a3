library_sources += files(
  'allocation.c',
  'cluster.c',
  'cluster_file.c',
  'layout.c',
)
