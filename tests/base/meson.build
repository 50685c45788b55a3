test_sources += files(
  'test_numbers.c',
)
