foreach name : ['counts', 'threads', 'times']
  program = executable(name + '_test', name + '_test.c',
    include_directories: include_directories('..'),
    link_with: support,
    dependencies: test_dependencies,
  )
  foreach tier : name == 'threads' ? best_tiers : ['epoll']
    test(name + ' on ' + tier, program, env: {'GYRE_BACKEND': tier}, suite: 'torture', timeout: 180)
  endforeach
endforeach

defaults_test = executable('defaults_test',
  'client_defaults_test.c',
  'runtime_defaults_test.c',
  'server_defaults_test.c',
  include_directories: include_directories('..'),
  link_with: support,
  dependencies: test_dependencies,
)
test('default limits on sim', defaults_test, env: sim_env, suite: ['torture', 'sim'], timeout: 180)
