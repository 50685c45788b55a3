test_sources += files(
  'expect.c',
  'program.c',
  'simulate.c',
)
