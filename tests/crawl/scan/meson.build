scan_test = executable('scan_test',
  'charset_test.c',
  'css_test.c',
  'feeding.c',
  'hostile_test.c',
  'html_test.c',
  'links_test.c',
  'property_test.c',
  'robots_test.c',
  'sitemap_test.c',
  include_directories: [private_headers, include_directories('../..')],
  link_with: support,
  dependencies: [test_dependencies, dependency('zlib'), unistring],
)
test('parsers', scan_test, suite: 'scan', timeout: 180)
if host_machine.cpu_family() == 'x86_64'
  test('link finder without AVX2', scan_test,
    args: 'links_',
    env: {'GLIBC_TUNABLES': 'glibc.cpu.hwcaps=-AVX2'},
    suite: 'scan',
    timeout: 180,
  )
endif

foreach name : ['html_conformance', 'robots_conformance']
  program = executable(name + '_test', name + '_test.c',
    include_directories: private_headers,
    dependencies: [test_dependencies, jansson, unistring],
  )
  test(name, program, suite: 'scan', timeout: 180)
endforeach
