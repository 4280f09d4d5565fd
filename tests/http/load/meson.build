load_test = executable('load_test',
  'failures_test.c',
  'fixture.c',
  'histogram_test.c',
  'load_test.c',
  'rate_test.c',
  include_directories: include_directories('../..'),
  link_with: support,
  dependencies: test_dependencies,
)
foreach tier : best_tiers
  test('load on ' + tier, load_test, env: {'GYRE_BACKEND': tier}, suite: 'load', timeout: 180)
endforeach
test('load on sim', load_test, env: sim_env, suite: ['load', 'sim'], timeout: 180)
