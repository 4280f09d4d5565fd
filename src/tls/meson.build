http_sources += files(
  'bio.c',
  'context.c',
  'handshake.c',
  'sessions.c',
  'stream.c',
)
