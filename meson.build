project(
  'stepsim',
  'c',
  version: '1.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=release', 'b_lto=true'],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_DEFAULT_SOURCE',
  '-DSTEPSIM_VERSION="@0@"'.format(meson.project_version()),
  # The same input gives the same bytes on every processor.
  '-ffp-contract=off',
  # Rows of field tables name only the members that they need.
  '-Wno-missing-field-initializers',
  language: 'c',
)

strict_warnings = cc.get_supported_arguments(
  '-Wcast-qual',
  '-Wconversion',
  '-Wdouble-promotion',
  '-Wfloat-equal',
  '-Wformat=2',
  '-Wimplicit-fallthrough',
  '-Wmissing-prototypes',
  '-Wold-style-definition',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wswitch-enum',
  '-Wundef',
  '-Wvla',
  '-Wwrite-strings',
)

glib = dependency('glib-2.0', version: '>=2.68', include_type: 'system')
json_c = dependency('json-c', version: '>=0.14', include_type: 'system')
cminpack = dependency('cminpack', include_type: 'system')
yaml = dependency('yaml-0.1', include_type: 'system')
zlib = dependency('zlib')
libm = cc.find_library('m', required: false)
# libev ships no pkg-config file.
libev = cc.find_library('ev', has_headers: 'ev.h')
ncurses = dependency('ncursesw', include_type: 'system')

subdir('configs')
subdir('src')

is_wheel = get_option('wheel')
# Not the system's own name for that folder, so that `stepsim record` can find it.
recorder_dir = 'lib/stepsim-recorder'
bin_dir = get_option('bindir')
examples_dir = get_option('datadir') / 'stepsim'
if is_wheel
  # The package is a small prefix of its own.
  python = import('python').find_installation()
  package_dir = python.get_install_dir(pure: false) / 'stepsim'
  recorder_dir = package_dir / recorder_dir
  bin_dir = package_dir / 'bin'
  examples_dir = package_dir / 'share/stepsim'
endif

libstepsim = shared_library(
  'stepsim',
  link_whole: stepsim_library,
  dependencies: library_dependencies,
  # It changes only if the header stops serving older programs.
  soversion: '1',
  install: not is_wheel,
)
if is_wheel
  subdir('python')
endif

# It has its own copy of the library, so it starts sooner, and its help can read the tables of flags.
stepsim = executable(
  'stepsim',
  cli_sources,
  c_args: strict_warnings,
  dependencies: [stepsim_dependency, libev, ncurses],
  install: true,
  install_dir: bin_dir,
)

recorder = shared_library(
  'nccl-profiler-stepsim',
  recorder_sources,
  c_args: strict_warnings + recorder_args,
  # NCCL unloads it with the last communicator, while its thread and late events still need it.
  link_args: '-Wl,-z,nodelete',
  dependencies: dependency('threads'),
  gnu_symbol_visibility: 'hidden',
  include_directories: 'src',
  install: true,
  install_dir: recorder_dir,
)

subdir('tools/install')
subdir('tools/study')
subdir('tests')
