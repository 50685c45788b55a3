test_sources += files(
  'test_call_line.c',
  'test_kept_tables.c',
  'test_nccl_tests.c',
  'test_nccl_tests_jobs.c',
)
fuzz_targets += ['measured', 'runs']
