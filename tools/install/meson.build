# What `meson install` puts in place beside the program.

# For the portable archive alone. `./dev dist` asks for it by name.
executable(
  'launcher',
  'launcher.c',
  link_args: '-static',
  build_by_default: false,
)

foreach folder : ['workloads', 'configs/sweeps', 'examples']
  install_subdir(meson.project_source_root() / folder, install_dir: examples_dir)
endforeach
if is_wheel
  subdir_done()
endif

datadir = get_option('datadir')
docdir = datadir / 'doc/stepsim'

if meson.can_run_host_binaries()
  foreach document : [
    ['--man', 'stepsim.1', get_option('mandir') / 'man1'],
    ['--completion', 'stepsim', datadir / 'bash-completion/completions'],
  ]
    custom_target(
      'help' + document[0],
      output: document[1],
      command: [stepsim, 'help', document[0]],
      capture: true,
      install: true,
      install_dir: document[2],
    )
  endforeach
endif

install_headers('../../include/stepsim.h')
import('pkgconfig').generate(
  name: 'stepsim',
  description: 'Simulator of distributed training',
  # Only the shared library is installed, so its own libraries are no concern of a client's.
  libraries: ['-L${libdir}', '-lstepsim'],
)

install_data('../../README.md', install_dir: docdir)
install_subdir('../../docs', install_dir: docdir)
install_subdir('../../results', install_dir: docdir)

if get_option('simai_link')
  install_symlink('SimAI_analytical', pointing_to: 'stepsim', install_dir: get_option('bindir'))
endif
