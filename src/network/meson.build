library_sources += files(
  'fat_tree.c',
  'graph.c',
  'host_list.c',
  'load.c',
  'loads.c',
  'options.c',
  'pools.c',
  'router.c',
  'switch_graph.c',
)
