# Each program, and the sources that it shares with others.
examples = {
  'bank': [],
  'callbacks': [],
  'chat': [],
  'crawl_titles': [],
  'download_save': ['web.c'],
  'echo': [],
  'fetch_pages': [],
  'first': [],
  'futures': [],
  'hello': [],
  'json_api': [],
  'latency': [],
  'log_filter': [],
  'microthreads': [],
  'pages_callbacks': ['pages.c'],
  'pages_futures': ['pages.c'],
  'pages_generators': ['pages.c'],
  'pages_tasks': ['pages.c'],
  'partition': [],
  'pipeline': ['web.c'],
  'print_links': [],
  'proxy': [],
  'slow_site': [],
  'stall': [],
  'static_files': [],
  'subprocess': [],
  'ticket_race': [],
}

example_programs = []
foreach name, shared : examples
  example_programs += executable(name, name + '.c', shared, dependencies: gyre_http_dep)
endforeach
