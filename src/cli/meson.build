cli_sources += files(
  'coll.c',
  'command.c',
  'help.c',
  'main.c',
  'presets.c',
  'run.c',
  'simai.c',
  'supervise.c',
  'terminal.c',
  'tuner.c',
)
