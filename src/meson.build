library_sources = []
cli_sources = []

subdir('base')
subdir('cluster')
subdir('network')
subdir('comm')
subdir('workload')
subdir('engine')
subdir('step')
subdir('model')
subdir('job')
subdir('trust')
subdir('launch')
subdir('sweep')
subdir('profile')
subdir('measure')
subdir('report')
subdir('page')
subdir('watch')
subdir('simai')
subdir('recorder')
subdir('command')
subdir('api')
subdir('cli')

embedded_inputs = []
foreach path : embedded_paths
  embedded_inputs += files(meson.project_source_root() / path)
endforeach
embed = executable('embed', '../tools/embed.c', native: true)
library_sources += custom_target(
  'embedded_files',
  output: 'embedded_files.c',
  depend_files: embedded_inputs,
  command: [embed, '@OUTPUT@', meson.project_source_root(), embedded_paths],
)

library_dependencies = [glib, cminpack, json_c, yaml, zlib, libm]
stepsim_library = static_library(
  'stepsim-internal',
  library_sources,
  c_args: strict_warnings + (get_option('fuzz') ? ['-fsanitize=fuzzer-no-link'] : []),
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  implicit_include_directories: false,
  include_directories: ['.', '../include'],
)
stepsim_dependency = declare_dependency(
  link_with: stepsim_library,
  dependencies: library_dependencies,
  include_directories: ['.', '../include'],
)
