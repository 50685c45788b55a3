# What `meson install` puts in place beside the program.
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

install_subdir('../../workloads', install_dir: datadir / 'stepsim')
install_subdir('../../configs/sweeps', install_dir: datadir / 'stepsim')
install_data('../../README.md', install_dir: docdir)
install_subdir('../../docs', install_dir: docdir)
install_subdir('../../results', install_dir: docdir)

if get_option('simai_link')
  install_symlink('SimAI_analytical', pointing_to: 'stepsim', install_dir: get_option('bindir'))
endif

# For the portable archive alone. `./dev dist` asks for it by name.
executable(
  'launcher',
  'launcher.c',
  link_args: '-static',
  build_by_default: false,
)
