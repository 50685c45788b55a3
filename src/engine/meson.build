library_sources += files(
  'engine.c',
  'queue.c',
  'rank.c',
  'shortcut.c',
)
