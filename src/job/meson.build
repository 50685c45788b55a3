library_sources += files(
  'fault_notes.c',
  'file_plan.c',
  'job.c',
  'memory_advice.c',
  'options.c',
)
