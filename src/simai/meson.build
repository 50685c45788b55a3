library_sources += files(
  'automatic.c',
  'chart.c',
  'csv.c',
  'efficiency.c',
  'estimate.c',
  'manual.c',
  'options.c',
  'prefix.c',
  'price.c',
  'setup.c',
)
