test_sources += files(
  'test_layout.c',
)
fuzz_targets += ['cluster']
