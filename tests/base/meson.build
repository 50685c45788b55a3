test_sources += files(
  'test_folders.c',
  'test_numbers.c',
  'test_table.c',
)
fuzz_targets += ['table', 'values']
