library_sources += files(
  'emitter.c',
  'options.c',
  'program.c',
  'result.c',
  'row_ops.c',
  'schedule.c',
  'step.c',
  'weight_sync.c',
)
