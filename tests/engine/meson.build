test_sources += files(
  'test_engine.c',
)
