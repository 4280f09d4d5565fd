server_test = executable('server_test',
  'body_test.c',
  'connection_test.c',
  'limits_test.c',
  'property_test.c',
  'refusal_test.c',
  'response_test.c',
  'routes_test.c',
  'site.c',
  'stop_test.c',
  '../../io/serve_test.c',
  include_directories: include_directories('../..'),
  link_with: support,
  dependencies: test_dependencies,
)
foreach tier : best_tiers
  test('servers on ' + tier, server_test,
    env: {'GYRE_BACKEND': tiers[tier][0], 'GYRE_DISABLE': tiers[tier][1]},
    suite: 'server',
    timeout: 180,
  )
endforeach
test('servers on sim', server_test, env: sim_env, suite: ['server', 'sim'], timeout: 180)
