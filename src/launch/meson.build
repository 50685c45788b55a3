library_sources += files(
  'completion.c',
  'documents.c',
  'launch.c',
  'launched_job.c',
  'launchers.c',
  'settings.c',
  'stated_job.c',
  'syntax/flag_settings.c',
  'syntax/json_settings.c',
  'syntax/yaml_settings.c',
  'translation.c',
)
