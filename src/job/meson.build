library_sources += files(
  'conditions.c',
  'fault_notes.c',
  'file_plan.c',
  'job.c',
  'memory_advice.c',
  'options.c',
)
