library_sources += files(
  'allocation.c',
  'cluster.c',
  'cluster_file.c',
  'fitted_constants.c',
  'layout.c',
  'stack.c',
)
