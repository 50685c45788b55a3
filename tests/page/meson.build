test_sources += files(
  'browser.c',
  'devtools.c',
  'test_compare_page.c',
  'test_page.c',
  'test_run_page.c',
  'test_sweep_page.c',
  'test_trace.c',
)
