executable('gyre_hello', 'hello.c', dependencies: gyre_http_dep)
