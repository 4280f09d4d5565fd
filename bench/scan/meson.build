executable('gyre_scan', 'links.c', dependencies: gyre_http_dep)
