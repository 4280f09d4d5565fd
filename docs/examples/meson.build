example_programs = []
foreach name : ['callbacks', 'echo', 'fetch_pages', 'futures', 'slow_site']
  example_programs += executable(name, name + '.c', dependencies: gyre_http_dep)
endforeach
