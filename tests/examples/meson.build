# Examples with the least that a sweep needs added.
swept_programs = []
foreach name, shim : {
  'chat': 'until_terminated.c',
  'echo': 'until_terminated.c',
  'log_filter': 'without_a_loop.c',
  'microthreads': 'without_a_loop.c',
  'partition': 'without_trials.c',
  'print_links': 'without_a_loop.c',
  'proxy': 'until_terminated.c',
  'slow_site': 'until_terminated.c',
}
  swept_programs += executable('swept_' + name, '../../docs/examples' / name + '.c', shim,
    c_args: [
      '-Dgyre_run=run_until_terminated',
      '-Dgyre_explore=explore_once',
      '-Dgyre_sweep=skip_sweep',
    ],
    dependencies: gyre_http_dep,
  )
endforeach

# And with a smaller job, since each place takes a run. Twelve pages still outnumber their workers.
foreach name, size : {'download_save': '-DPAGES=12', 'pipeline': '-DIMAGES=6'}
  swept_programs += executable('swept_' + name,
    '../../docs/examples' / name + '.c',
    '../../docs/examples/web.c',
    c_args: size,
    dependencies: gyre_http_dep,
  )
endforeach

test('examples', run_pytest,
  args: meson.current_source_dir(),
  env: {
    'GYRE': gyre_command.full_path(),
    'GYRE_EXAMPLES': meson.project_build_root() / 'docs/examples',
    'GYRE_SWEPT_EXAMPLES': meson.current_build_dir(),
  },
  depends: [gyre_command, example_programs, swept_programs],
  suite: 'examples',
  timeout: 600,
)
