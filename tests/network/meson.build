test_sources += files(
  'test_router.c',
)
