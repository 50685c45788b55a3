library_sources += files(
  'engine.c',
  'path_tracker.c',
  'queue.c',
  'rank.c',
  'shortcut.c',
)
