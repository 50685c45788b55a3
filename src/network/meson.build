library_sources += files(
  'fat_tree.c',
  'graph.c',
  'host_list.c',
  'load.c',
  'options.c',
)
