test_sources += files(
  'test_overlap.c',
  'test_properties.c',
  'test_schedules.c',
)
