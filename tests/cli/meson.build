test_sources += files(
  'test_presets.c',
  'test_run.c',
  'test_saved_files.c',
)
