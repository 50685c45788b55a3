library_sources += files(
  'exposure.c',
  'json.c',
  'run_csv.c',
  'run_json.c',
  'run_table.c',
  'text_table.c',
)
