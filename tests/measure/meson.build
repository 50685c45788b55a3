test_sources += files(
  'test_call_line.c',
  'test_nccl_tests.c',
)
fuzz_targets += ['measured', 'runs']
