# The recorder runs in other people's processes, so it is no part of the library and uses libc alone.
first_glibc = {'x86_64': 'GLIBC_2.2.5', 'aarch64': 'GLIBC_2.17'}.get(host_machine.cpu_family(), '')
# Link-time optimisation would lose the versions of symbols that system.c asks for.
recorder_args = ['-fno-lto']
if first_glibc != '' and get_option('b_sanitize') == 'none'
  recorder_args += '-DFIRST_GLIBC="@0@"'.format(first_glibc)
endif
recorder_sources = files(
  'call.c',
  'lines.c',
  'parts.c',
  'plugin.c',
  'pool.c',
  'ring.c',
  'settings.c',
  'summary.c',
  'sweep.c',
  'system.c',
  'worker.c',
)
