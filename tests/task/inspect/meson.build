inspect_test = executable('inspect_test', 'deadlock_test.c', 'dump_test.c', 'observer_test.c',
  c_args: library_args,
  include_directories: include_directories('../..'),
  link_with: support,
  dependencies: [test_dependencies, jansson],
)
foreach tier : best_tiers
  test('inspection on ' + tier, inspect_test, env: {'GYRE_BACKEND': tier}, suite: 'inspect')
endforeach
test('inspection on sim', inspect_test, env: sim_env, suite: ['inspect', 'sim'])

test('gdb script', find_program('try-gdb'),
  args: [
    meson.project_source_root() / 'src/task/inspect/gyre-gdb.py',
    executable('stuck', 'stuck.c', dependencies: gyre_dep),
  ],
  suite: 'inspect',
  timeout: 120,
)
