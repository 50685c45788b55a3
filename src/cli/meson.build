cli_sources += files(
  'command.c',
  'help.c',
  'main.c',
  'presets.c',
  'run.c',
  'simai.c',
  'supervise.c',
  'terminal.c',
)
