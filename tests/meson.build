cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

test_dependencies = [gyre_http_dep, cmocka, dependency('threads')]

support = static_library('test-support',
  'support/http_server.c', 'support/sockets.c', 'support/test.c',
  dependencies: test_dependencies,
)

# Each back end at its best, and then as older kernels would have it: [GYRE_BACKEND, GYRE_DISABLE].
tiers = {
  'epoll': ['epoll', ''],
  'epoll-basic': ['epoll', 'pwait2,guard-advice'],
  'uring': ['uring', ''],
  'uring-6.1': ['uring', 'recv-limit,guard-advice'],
  'uring-6.0': ['uring', 'recv-limit,defer-taskrun'],
  'uring-basic': ['uring', 'multishot,defer-taskrun,coop-taskrun'],
}
best_tiers = ['epoll', 'uring']

# [tiers, sources]
suites = {
  'base': [['epoll'], ['base/buffer_test.c']],
  'selector': [tiers.keys(), ['selector/choice_test.c']],
  'loop': [
    tiers.keys(),
    ['loop/run_test.c', 'loop/socket_test.c', 'loop/timer_test.c', 'loop/watcher_test.c'],
  ],
  'task': [best_tiers, ['task/future_test.c', 'task/stack_limit_test.c', 'task/task_test.c']],
  'io': [tiers.keys(), ['io/dns_test.c', 'io/net_test.c', 'io/stream_test.c']],
  'http': [tiers.keys(), ['http/client_test.c']],
  'crawl': [best_tiers, ['crawl/fetch_test.c']],
  'contracts': [
    tiers.keys(),
    [
      'contracts/cancel_test.c',
      'contracts/close_test.c',
      'contracts/errors_test.c',
      'contracts/fairness_test.c',
      'contracts/scopes_test.c',
    ],
  ],
}

foreach suite, parts : suites
  program = executable(suite + '_test', parts[1], link_with: support, dependencies: test_dependencies)
  foreach tier : parts[0]
    test(suite + ' on ' + tier, program,
      env: {'GYRE_BACKEND': tiers[tier][0], 'GYRE_DISABLE': tiers[tier][1]},
      suite: suite,
      timeout: 180,
    )
  endforeach
endforeach

foreach name : ['http1', 'url', 'url_conformance']
  program = executable(name + '_test', 'http' / name + '_test.c',
    include_directories: private_headers,
    dependencies: [test_dependencies, jansson],
  )
  test(name, program, suite: 'http', timeout: 180)
endforeach

test('command', find_program('run-pytest'),
  env: {
    'GYRE': gyre_command.full_path(),
    'GYRE_EXAMPLES': meson.project_build_root() / 'docs/examples',
    'GYRE_SANITIZED': get_option('b_sanitize') == 'none' ? '' : '1',
  },
  depends: [gyre_command, example_programs],
  suite: 'cli',
  priority: 1,
  timeout: 900,
)
