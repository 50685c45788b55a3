test_sources += files(
  'test_bound.c',
  'test_jobs.c',
  'test_megatron.c',
  'test_search.c',
)
fuzz_targets += ['sweep']
