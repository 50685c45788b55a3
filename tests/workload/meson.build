test_sources += files(
  'test_faults.c',
  'test_file.c',
  'test_pipeline.c',
)
fuzz_targets += ['workload']
