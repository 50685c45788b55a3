test_sources += files(
  'test_nccl_tests.c',
)
