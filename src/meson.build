private_headers = include_directories('.')

runtime_sources = files(
  'base/buffer_pool.c',
  'base/error.c',
  'base/fatal.c',
  'base/guard.c',
  'base/memory.c',
  'base/version.c',
  'selector/attempt.c',
  'selector/epoll.c',
  'selector/selector.c',
  'selector/sim/calls.c',
  'selector/sim/conditions.c',
  'selector/sim/connection.c',
  'selector/sim/datagram.c',
  'selector/sim/endpoint.c',
  'selector/sim/hosts.c',
  'selector/sim/name.c',
  'selector/sim/operations.c',
  'selector/sim/options.c',
  'selector/sim/packets.c',
  'selector/sim/selector.c',
  'selector/sim/system.c',
  'selector/sim/world.c',
  'selector/system.c',
  'selector/uring.c',
  'selector/uring_multishot.c',
  'selector/uring_setup.c',
  'loop/embed.c',
  'loop/fault.c',
  'loop/file_op.c',
  'loop/loop.c',
  'loop/mailbox.c',
  'loop/offload.c',
  'loop/op.c',
  'loop/outside.c',
  'loop/run.c',
  'loop/settings.c',
  'loop/signal.c',
  'loop/simulated.c',
  'loop/socket.c',
  'loop/stepwise.c',
  'loop/system.c',
  'loop/timer.c',
  'loop/watcher.c',
  'loop/wheel.c',
  'task/future_chain.c',
  'task/future_group.c',
  'task/future_timer.c',
  'task/generator.c',
  'task/overflow.c',
  'task/scheduler.c',
  'task/stack.c',
  'task/stepper.c',
  'task/wait_for.c',
  'sim/last_words.c',
  'sim/tasks.c',
  'sim/trials.c',
  'sync/completions.c',
  'sync/drive.c',
  'sync/limiter.c',
  'io/address.c',
  'io/address_private.c',
  'io/connect.c',
  'io/dns.c',
  'io/dns_cache.c',
  'io/dns_channel.c',
  'io/dns_override.c',
  'io/fd_stream.c',
  'io/file.c',
  'io/listener.c',
  'io/listening.c',
  'io/process.c',
  'io/serve.c',
  'io/serve_connection.c',
  'io/serve_slots.c',
  'io/signal_queue.c',
  'io/socket_future.c',
  'io/socket_input_direct.c',
  'io/socket_output.c',
  'io/socket_stream.c',
  'io/spawn.c',
  'io/stream.c',
  'io/udp.c',
  'io/worker.c',
  'io/workers.c',
  'io/workers_sockets.c',
  'io/write_file.c',
)
subdir('task/inspect')

library_args = [
  '-DGYRE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-fno-semantic-interposition', '-fno-plt'),
  # Or gcc clears a struct of 100 bytes or so by `rep stos`, which takes longer than a task switch.
  cc.get_supported_arguments('-mstringop-strategy=libcall'),
]

if get_option('context') == 'auto' and host_machine.cpu_family() in ['x86_64', 'aarch64']
  runtime_sources += files('task/switch.S')
else
  library_args += '-DGYRE_UCONTEXT'
endif

# These call one another at every wait. As one unit they are inlined, which saves up to 40%.
waiting_sources = files(
  'task/future.c',
  'task/park.c',
  'task/promise.c',
  'task/scope.c',
  'task/task.c',
  'sync/channel.c',
  'sync/executor.c',
  'sync/locks.c',
  'sync/pipeline.c',
  'sync/select.c',
)
waiting = static_library('gyre-waiting', waiting_sources,
  c_args: library_args,
  include_directories: [public_headers, private_headers],
  gnu_symbol_visibility: 'hidden',
  override_options: [dialect, 'unity=on', 'unity_size=100'],
  pic: needs_pic,
)

# Each library may use those before it.
libraries = {
  'gyre': {
    'description': 'An async runtime for Linux',
    'sources': runtime_sources,
    'objects': waiting.extract_all_objects(recursive: false),
    'dependencies': runtime_dependencies,
  },
}

if with_http
  parser_sources = [] # also built alone, to be fuzzed
  http_sources = []
  subdir('tls')
  subdir('http')
  subdir('crawl')
  subdir('cli')
  libraries += {
    'gyre-http': {
      'description': 'TLS, HTTP, fetching and crawling on Gyre',
      'sources': [parser_sources, http_sources],
      'objects': [],
      'dependencies': http_dependencies,
    },
  }
endif

# The archive and the shared library are made from the same objects.
pkgconfig = import('pkgconfig')
archives = []
shared_objects = []
lower_names = []
library_deps = {}

foreach name, parts : libraries
  archive = static_library(name, parts['sources'],
    objects: parts['objects'],
    c_args: library_args,
    include_directories: [public_headers, private_headers],
    dependencies: parts['dependencies'],
    gnu_symbol_visibility: 'hidden',
    override_options: [dialect, 'unity=off'],
    pic: needs_pic,
    install: wants_static,
  )
  archives = [archive] + archives

  if wants_shared
    shared_objects += shared_library(name,
      link_whole: archive,
      link_with: shared_objects,
      # Its calls to its own functions are direct, as they are in the archive.
      link_args: cc.get_supported_link_arguments('-Wl,-Bsymbolic-functions'),
      dependencies: parts['dependencies'],
      version: meson.project_version(),
      soversion: abi_version,
      install: true,
      install_rpath: lower_names == [] ? '' : '$ORIGIN',
    )
  endif

  # A plain dependency('gyre') gets the first that is built: the archive is the faster.
  foreach kind : (wants_static ? ['static'] : []) + (wants_shared ? ['shared'] : [])
    dep = declare_dependency(
      include_directories: public_headers,
      compile_args: stack_args,
      link_with: kind == 'static' ? archives : shared_objects,
    )
    meson.override_dependency(name, dep, static: kind == 'static')
    library_deps += {name: library_deps.get(name, dep)}
  endforeach

  pkgconfig.generate(
    name: name,
    description: parts['description'],
    extra_cflags: stack_args,
    requires: lower_names,
    libraries: ['-L${libdir}', '-l' + name, wants_shared ? [] : parts['dependencies']],
    libraries_private: wants_shared ? parts['dependencies'] : [],
  )
  lower_names += '@0@ = @1@'.format(name, meson.project_version())
endforeach

gyre_dep = library_deps['gyre']
gyre_http_dep = library_deps.get('gyre-http', dependency('', required: false))

http_headers = []
foreach name : [
  'cookies', 'crawl', 'decode', 'fetch', 'frontier', 'histogram', 'html', 'http1', 'http_client',
  'http_server', 'http_static', 'links', 'load', 'redis', 'robots', 'sink', 'sitemap', 'tls', 'url',
]
  http_headers += 'gyre' / name + '.h'
endforeach
install_subdir('../include',
  install_dir: get_option('includedir'),
  strip_directory: true,
  exclude_files: with_http ? [] : http_headers,
)
