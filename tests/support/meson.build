test_sources += files(
  'expect.c',
  'program.c',
  'simulate.c',
)

shared_module(
  'visible-locks',
  'visible_locks.c',
  dependencies: glib,
  build_by_default: false,
  override_options: ['warning_level=2'],
)
