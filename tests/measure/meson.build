test_sources += files(
  'test_call_line.c',
  'test_flight_recorder.c',
  'test_kept_tables.c',
  'test_nccl_tests.c',
  'test_nccl_tests_jobs.c',
  'test_nemo_logs.c',
  'test_recorded_calls.c',
  'test_trainer_logs.c',
)
fuzz_targets += ['measured', 'pickle', 'runs']
