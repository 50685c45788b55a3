library_sources += files(
  'campaign.c',
  'conditions.c',
  'fault_notes.c',
  'file_plan.c',
  'job.c',
  'lacks.c',
  'memory_advice.c',
  'options.c',
  'what_if.c',
)
