sim_test = executable('sim_test',
  'network_test.c',
  'schedule_test.c',
  'servers.c',
  'site.c',
  'sweep_test.c',
  'together_test.c',
  'trials_test.c',
  'visitors.c',
  include_directories: include_directories('..'),
  link_with: support,
  dependencies: support_dependencies,
)
test('seeds and sweeps on sim', sim_test, env: {'GYRE_BACKEND': 'sim'}, suite: 'sim', timeout: 180)
foreach tier : best_tiers
  test('cancel sweeps on ' + tier, sim_test,
    args: 'any_cancel',
    env: {'GYRE_BACKEND': tier},
    suite: 'sim',
    timeout: 180,
  )
endforeach
