library_sources += files(
  'coll_report.c',
  'comparison_report.c',
  'exposure.c',
  'json.c',
  'run_causes_json.c',
  'run_causes_table.c',
  'run_csv.c',
  'run_json.c',
  'run_table.c',
  'runs_report.c',
  'share_table.c',
  'sweep_data.c',
  'sweep_table.c',
  'text_table.c',
  'tuner_report.c',
)
subdir('measured')
