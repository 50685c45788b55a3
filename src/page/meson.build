library_sources += files(
  'bundle.c',
  'page.c',
  'run_page.c',
  'sweep_page.c',
)
cli_sources += files(
  '../cli/out_folder.c',
  '../cli/run_folder.c',
  '../cli/sweep_folder.c',
)
embedded_paths += [
  'src/page/page.css',
  'src/page/script/axis.js',
  'src/page/script/bars.js',
  'src/page/script/dom.js',
  'src/page/script/format.js',
  'src/page/script/plot.js',
  'src/page/script/run.js',
  'src/page/script/run_exposed.js',
  'src/page/script/run_shares.js',
  'src/page/script/run_stages.js',
  'src/page/script/shell.js',
  'src/page/script/sweep.js',
  'src/page/script/sweep_front.js',
  'src/page/script/sweep_layouts.js',
  'src/page/script/sweep_scaling.js',
  'src/page/script/table.js',
  'src/page/script/tooltip.js',
  'src/page/shell.html',
]
