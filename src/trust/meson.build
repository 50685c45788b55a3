library_sources += files(
  'facts.c',
  'trust.c',
)
