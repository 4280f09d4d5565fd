examples = {}
foreach name : ['callbacks', 'echo', 'fetch_pages', 'futures']
  examples += {name: executable(name, name + '.c', dependencies: gyre_http_dep)}
endforeach
