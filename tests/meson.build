criterion = dependency('criterion', required: get_option('tests'), include_type: 'system')

test_sources = []
# Each is a file fuzz/fuzz_NAME.c, and is listed beside the tests of what it reads.
fuzz_targets = []
subdir('support')
subdir('base')
subdir('cluster')
subdir('network')
subdir('comm')
subdir('workload')
subdir('engine')
subdir('step')
subdir('simai')
subdir('model')
subdir('job')
subdir('trust')
subdir('launch')
subdir('sweep')
subdir('measure')
subdir('profile')
subdir('watch')
subdir('recorder')
subdir('page')
subdir('formats')
subdir('install')
subdir('api')
subdir('cli')

if criterion.found()
  tests = executable(
    'stepsim-tests',
    test_sources,
    c_args: [
      '-DSTEPSIM_PROGRAM="@0@"'.format(stepsim.full_path()),
      '-DSTEPSIM_ROOT="@0@"'.format(meson.project_source_root()),
    ],
    dependencies: [stepsim_dependency, criterion],
    link_depends: [recorder, stand_in, threaded_client],
    # Optimising the expansions of Criterion's macros takes longer than running the tests.
    override_options: ['optimization=0', 'c_std=gnu11', 'warning_level=2'],
  )
  test('stepsim', tests, depends: [stepsim, test_helpers], timeout: 900)
endif

if get_option('fuzz')
  subdir('fuzz')
endif
