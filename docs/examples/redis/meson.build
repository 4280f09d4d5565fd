if hiredis.found()
  executable('counter', 'counter.c', hiredis_adapter,
    include_directories: private_headers,
    dependencies: [gyre_dep, hiredis],
  )
endif
