python.install_sources(
  'stepsim/__init__.py',
  'stepsim/__main__.py',
  'stepsim/_library.py',
  'stepsim/_result.py',
  'stepsim/_settings.py',
  'stepsim/py.typed',
  subdir: 'stepsim',
  pure: false,
)

# A wheel cannot hold the links that the library is installed with.
custom_target(
  input: libstepsim,
  output: 'libstepsim.so',
  command: ['cp', '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: package_dir / 'lib',
)
