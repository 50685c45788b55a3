library_sources += files(
  'collective_fit.c',
  'comparison.c',
  'fit.c',
  'fit_state.c',
  'measurements.c',
  'nccl_tests.c',
  'nccl_tests_line.c',
  'nccl_tests_test.c',
  'series.c',
)
