test_sources += files(
  'test_calibrate.c',
  'test_causes.c',
  'test_coll.c',
  'test_compare_corpus.c',
  'test_compare_logs.c',
  'test_compare_runs.c',
  'test_gen.c',
  'test_presets.c',
  'test_run.c',
  'test_saved_files.c',
  'test_tuner.c',
)
