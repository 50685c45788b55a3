test_sources += files(
  'browser.c',
  'devtools.c',
  'page_data.c',
  'test_compare_page.c',
  'test_insides.c',
  'test_page.c',
  'test_run_page.c',
  'test_small_screens.c',
  'test_sweep_page.c',
  'test_trace.c',
)
