http_sources += files(
  'cache.c',
  'conditions.c',
  'handler.c',
  'listing.c',
  'lookup.c',
  'media_type.c',
  'path.c',
  'send.c',
  'version.c',
)
