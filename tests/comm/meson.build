test_sources += files(
  'test_busbw.c',
)
