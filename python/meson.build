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
