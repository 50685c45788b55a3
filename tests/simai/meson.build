test_sources += files(
  'test_reference.c',
)
