test_sources += files(
  'test_numbers.c',
  'test_table.c',
)
