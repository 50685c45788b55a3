library_sources += files(
  'engine.c',
  'path_tracker.c',
  'period.c',
  'queue.c',
  'rank.c',
  'rank_state.c',
  'routine.c',
  'shortcut.c',
  'steady.c',
)
