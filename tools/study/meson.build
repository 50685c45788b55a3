executable(
  'stepsim-study',
  'collectives_report.c',
  'kernel_timings.c',
  'kernels.c',
  'sites.c',
  'study.c',
  'training.c',
  'training_plot.c',
  'training_report.c',
  'training_runs.c',
  c_args: strict_warnings,
  dependencies: stepsim_dependency,
)
