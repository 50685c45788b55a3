test_sources += files(
  'test_nemo.c',
)
