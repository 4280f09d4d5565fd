cmocka = dependency('cmocka', required: get_option('tests'), include_type: 'system')
if not cmocka.found()
  subdir_done()
endif

test_dependencies = [with_http ? gyre_http_dep : gyre_dep, cmocka, dependency('threads')]

support_sources = files('support/kernel_only.c', 'support/sockets.c', 'support/test.c')
support_dependencies = test_dependencies
if with_http
  support_sources += files(
    'support/certificates.c',
    'support/http2_server.c',
    'support/http_server.c',
    'support/serving.c',
  )
  support_dependencies += http_dependencies
endif
support = static_library('test-support', support_sources, dependencies: support_dependencies)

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

# The suites expect of loopback what the kernel gives: whole writes, which arrive at once.
sim_env = {'GYRE_BACKEND': 'sim', 'GYRE_SIM': 'latency=0,short_io=0'}

# [tiers, sources]
suites = {
  'base': [['epoll'], ['base/buffer_test.c']],
  'selector': [tiers.keys(), ['selector/choice_test.c']],
  'loop': [
    tiers.keys(),
    ['loop/run_test.c', 'loop/socket_test.c', 'loop/timer_test.c', 'loop/watcher_test.c'],
  ],
  'task': [
    best_tiers,
    [
      'task/future_test.c',
      'task/generator_test.c',
      'task/stack_limit_test.c',
      'task/stepper_test.c',
      'task/task_test.c',
    ],
  ],
  'sync': [
    best_tiers,
    [
      'sync/channel_test.c',
      'sync/executor_test.c',
      'sync/locks_test.c',
      'sync/pipeline_test.c',
      'sync/property_test.c',
    ],
  ],
  'io': [
    tiers.keys(),
    [
      'io/address_test.c',
      'io/dns_test.c',
      'io/file_test.c',
      'io/large_read_test.c',
      'io/net_test.c',
      'io/process_test.c',
      'io/stream_test.c',
      'io/udp_test.c',
    ],
  ],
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
if with_http
  suites += {
    'http': [tiers.keys(), ['http/client/client_test.c']],
    'tls': [best_tiers, ['tls/tls_test.c']],
    'client': [best_tiers, ['http/client/http2_test.c', 'http/client/request_test.c']],
    'crawl': [best_tiers, ['crawl/crawl_test.c', 'crawl/fetch_test.c']],
  }
endif

foreach suite, parts : suites
  program = executable(suite + '_test', parts[1], link_with: support, dependencies: test_dependencies)
  foreach tier : parts[0]
    test(suite + ' on ' + tier, program,
      env: {'GYRE_BACKEND': tiers[tier][0], 'GYRE_DISABLE': tiers[tier][1]},
      suite: suite,
      timeout: 180,
    )
  endforeach
  test(suite + ' on sim', program, env: sim_env, suite: [suite, 'sim'], timeout: 180)
endforeach

libuv = dependency('libuv', required: false)
embed_test = executable('embed_test', 'loop/embed_test.c',
  c_args: libuv.found() ? '-DWITH_LIBUV' : [],
  link_with: support,
  dependencies: [test_dependencies, libuv],
)
foreach tier, settings : tiers
  test('embedding on ' + tier, embed_test,
    env: {'GYRE_BACKEND': settings[0], 'GYRE_DISABLE': settings[1]},
    suite: 'loop',
  )
endforeach

if not with_http
  subdir_done()
endif

content_test = executable('content_test', 'http/cookies_test.c', 'http/decode_test.c',
  link_with: support,
  dependencies: [test_dependencies, http_dependencies, dependency('libbrotlienc')],
)
foreach tier : best_tiers
  test('cookies and codings on ' + tier, content_test,
    env: {'GYRE_BACKEND': tier},
    suite: 'http',
    timeout: 180,
  )
endforeach
test('cookies and codings on sim', content_test, env: sim_env, suite: ['http', 'sim'], timeout: 180)

foreach name : ['http1', 'url', 'url_conformance']
  program = executable(name + '_test', 'http' / name + '_test.c',
    include_directories: private_headers,
    dependencies: [test_dependencies, jansson],
  )
  test(name, program, suite: 'http', timeout: 180)
endforeach

run_pytest = find_program('run-pytest')

test('command', run_pytest,
  args: meson.current_source_dir() / 'cli',
  env: {
    'GYRE': gyre_command.full_path(),
    'GYRE_SANITIZED': get_option('b_sanitize') == 'none' ? '' : '1',
  },
  depends: gyre_command,
  suite: 'cli',
  priority: 1,
  timeout: 900,
)

foreach part : ['task/inspect', 'torture', 'http/server', 'http/static', 'http/load', 'crawl/scan', 'sim', 'examples', 'docs', 'install']
  subdir(part)
endforeach
