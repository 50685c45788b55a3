test_sources += files(
  'test_arithmetic.c',
  'test_command.c',
  'test_reference.c',
)
fuzz_targets += ['simai']
