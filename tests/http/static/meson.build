static_test = executable('static_test', 'static_test.c', '../../io/workers_test.c',
  include_directories: include_directories('../..'),
  link_with: support,
  dependencies: test_dependencies,
)
foreach tier : best_tiers
  test('static files and workers on ' + tier, static_test,
    env: {'GYRE_BACKEND': tier},
    suite: 'static',
    timeout: 180,
  )
endforeach
test('static files on sim', static_test, env: sim_env, suite: ['static', 'sim'], timeout: 180)
