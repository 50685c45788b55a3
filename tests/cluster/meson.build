test_sources += files(
  'test_layout.c',
)
