test_sources += files(
  'random_job.c',
  'test_critical_path.c',
  'test_helps.c',
  'test_overlap.c',
  'test_properties.c',
  'test_rounds.c',
  'test_schedules.c',
  'test_stragglers.c',
)
