cli_sources += files(
  'command.c',
  'help.c',
  'main.c',
  'presets.c',
  'run.c',
  'supervise.c',
  'terminal.c',
)
