private_headers = include_directories('.')

jansson = dependency('jansson')
unistring = cc.find_library('unistring', has_headers: 'unistr.h')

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
  'selector/system.c',
  'selector/uring.c',
  'selector/uring_multishot.c',
  'selector/uring_setup.c',
  'loop/embed.c',
  'loop/file_op.c',
  'loop/loop.c',
  'loop/mailbox.c',
  'loop/offload.c',
  'loop/op.c',
  'loop/run.c',
  'loop/settings.c',
  'loop/signal.c',
  'loop/socket.c',
  'loop/system.c',
  'loop/timer.c',
  'loop/watcher.c',
  'loop/wheel.c',
  'task/future.c',
  'task/future_chain.c',
  'task/future_group.c',
  'task/future_timer.c',
  'task/generator.c',
  'task/overflow.c',
  'task/park.c',
  'task/promise.c',
  'task/scheduler.c',
  'task/scope.c',
  'task/stack.c',
  'task/stepper.c',
  'task/task.c',
  'task/wait_for.c',
  'sync/channel.c',
  'sync/completions.c',
  'sync/drive.c',
  'sync/executor.c',
  'sync/limiter.c',
  'sync/locks.c',
  'sync/pipeline.c',
  'sync/select.c',
  'io/address.c',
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

# These are also built alone, to be fuzzed.
parser_sources = files(
  'http/cookies_file.c',
  'http/cookies_header.c',
  'http/cookies_jar.c',
  'http/date.c',
  'http/decode_codec.c',
  'http/http1_body.c',
  'http/http1_framing.c',
  'http/http1_head.c',
  'http/http1_text.c',
  'http/url.c',
  'http/url_host.c',
  'http/url_text.c',
  'crawl/url_list.c',
)

http_sources = files(
  'tls/bio.c',
  'tls/context.c',
  'tls/handshake.c',
  'tls/sessions.c',
  'tls/stream.c',
  'http/decode.c',
  'http/client/client.c',
  'http/client/dial.c',
  'http/client/http1_body_stream.c',
  'http/client/http1_exchange.c',
  'http/client/http2_body.c',
  'http/client/http2_events.c',
  'http/client/http2_exchange.c',
  'http/client/http2_session.c',
  'http/client/message.c',
  'http/client/page.c',
  'http/client/pool.c',
  'http/client/proxy.c',
  'http/client/response.c',
  'http/client/send.c',
  'crawl/archive.c',
  'crawl/archive_sink.c',
  'crawl/batcher.c',
  'crawl/body.c',
  'crawl/checksum.c',
  'crawl/claim.c',
  'crawl/database.c',
  'crawl/engine.c',
  'crawl/exchange.c',
  'crawl/failure.c',
  'crawl/file_batches.c',
  'crawl/file_recall.c',
  'crawl/file_sink.c',
  'crawl/folders.c',
  'crawl/gzip_members.c',
  'crawl/memory_frontier.c',
  'crawl/naming.c',
  'crawl/occupant.c',
  'crawl/originals.c',
  'crawl/partial.c',
  'crawl/read_back.c',
  'crawl/record.c',
  'crawl/staging.c',
  'crawl/state/batches.c',
  'crawl/state/lanes.c',
  'crawl/state/ledger.c',
  'crawl/state/review.c',
  'crawl/state/sqlite_frontier.c',
  'crawl/store.c',
  'crawl/store_open.c',
  'crawl/table.c',
  'crawl/tar.c',
  'crawl/tar_names.c',
  'crawl/transfer.c',
  'crawl/validators.c',
  'crawl/warc.c',
  'crawl/warc_head.c',
  'crawl/watchdog.c',
)

cli_sources = files(
  'cli/console.c',
  'cli/crawl.c',
  'cli/destination.c',
  'cli/fetch.c',
  'cli/info.c',
  'cli/inspection.c',
  'cli/main.c',
  'cli/network.c',
  'cli/options.c',
  'cli/outlet.c',
  'cli/patterns.c',
  'cli/progress.c',
  'cli/report.c',
  'cli/report_file.c',
  'cli/run.c',
  'cli/run_options.c',
  'cli/text.c',
)

foreach part : ['task/inspect', 'http/server', 'http/static', 'http/load', 'crawl/scan', 'crawl/crawler', 'cli/serve', 'cli/load']
  subdir(part)
endforeach

library_args = [
  '-DGYRE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-fno-semantic-interposition', '-fno-plt'),
]

if get_option('context') == 'auto' and host_machine.cpu_family() in ['x86_64', 'aarch64']
  runtime_sources += files('task/switch.S')
else
  library_args += '-DGYRE_UCONTEXT'
endif

libgyre = library('gyre', runtime_sources,
  c_args: library_args,
  include_directories: [public_headers, private_headers],
  dependencies: [dependency('liburing', version: '>= 2.3'), dependency('libcares'), dependency('threads')],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

http_dependencies = [
  dependency('expat'),
  dependency('libbrotlidec'),
  dependency('libdeflate'),
  dependency('libidn2'),
  dependency('libnghttp2', version: '>= 1.50'),
  dependency('libpsl'),
  dependency('libxxhash'),
  dependency('libzstd'),
  dependency('openssl', version: '>= 3.0'),
  dependency('sqlite3'),
  dependency('zlib'),
  jansson,
  unistring,
]
cc.has_header('uthash.h', required: true)

libgyre_http = library('gyre-http', parser_sources, http_sources,
  c_args: library_args,
  include_directories: [public_headers, private_headers],
  dependencies: http_dependencies,
  link_with: libgyre,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

gyre_dep = declare_dependency(
  include_directories: public_headers,
  compile_args: stack_args,
  link_with: libgyre,
)
gyre_http_dep = declare_dependency(link_with: libgyre_http, dependencies: gyre_dep)

install_subdir('../include', install_dir: get_option('includedir'), strip_directory: true)

pkgconfig = import('pkgconfig')
pkgconfig.generate(libgyre, description: 'An async runtime for Linux', extra_cflags: stack_args)
pkgconfig.generate(libgyre_http, description: 'HTTP and parallel fetching on Gyre', requires: libgyre)
