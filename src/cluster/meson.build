library_sources += files(
  'allocation.c',
  'cluster.c',
  'cluster_file.c',
  'fitted_constants.c',
  'layout.c',
  'retired_keys.c',
  'stack.c',
)
