fuzz_sources = files(
  'cookies.c',
  'fuzz.c',
  'http1.c',
  'list.c',
  'markup.c',
  'robots.c',
  'sitemap.c',
  'url.c',
)
fuzz_headers = [public_headers, private_headers]

if not get_option('fuzz')
  executable('linear', 'linear.c', fuzz_sources,
    include_directories: fuzz_headers,
    dependencies: [gyre_http_dep, unistring],
    build_by_default: false,
  )
  # For clang-tidy.
  static_library('fuzz-main', 'main.c', include_directories: fuzz_headers, build_by_default: false)
  subdir_done()
endif

# Only the parsers' own branches guide the search.
parsers = static_library('parsers', parser_sources,
  c_args: '-fsanitize=fuzzer-no-link',
  include_directories: fuzz_headers,
  dependencies: http_dependencies,
)
fuzz = executable('fuzz', 'main.c', fuzz_sources,
  '../../src/base/buffer_pool.c', '../../src/base/memory.c',
  include_directories: fuzz_headers,
  link_args: '-fsanitize=fuzzer',
  link_with: parsers,
  dependencies: http_dependencies,
)

foreach name : ['request', 'response', 'url', 'html', 'css', 'robots', 'sitemap', 'cookies', 'list']
  test('fuzz ' + name, fuzz,
    args: [name, name + '-corpus', '-max_len=2048', '-timeout=60', '-entropic_scale_per_exec_time=1'],
    workdir: meson.current_build_dir(),
    timeout: 0,
  )
endforeach
