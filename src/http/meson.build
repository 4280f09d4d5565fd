parser_sources += files(
  'cookies_file.c',
  'cookies_header.c',
  'cookies_jar.c',
  'date.c',
  'decode_codec.c',
  'http1_body.c',
  'http1_framing.c',
  'http1_head.c',
  'http1_text.c',
  'url.c',
  'url_host.c',
  'url_text.c',
)

http_sources += files(
  'decode.c',
  'decode_whole.c',
  'client/client.c',
  'client/dial.c',
  'client/http1_body_stream.c',
  'client/http1_exchange.c',
  'client/http2_body.c',
  'client/http2_events.c',
  'client/http2_exchange.c',
  'client/http2_session.c',
  'client/message.c',
  'client/page.c',
  'client/pool.c',
  'client/proxy.c',
  'client/response.c',
  'client/send.c',
)

subdir('server')
subdir('static')
subdir('load')
