library_sources += files(
  'call.c',
  'describe.c',
  'flags.c',
)
