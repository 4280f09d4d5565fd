/* The Gyre runtime. HTTP and the fetch engine have headers of their own, and a library. */
#ifndef GYRE_H
#define GYRE_H

#include <gyre/address.h>
#include <gyre/buffer.h>
#include <gyre/channel.h>
#include <gyre/clock.h>
#include <gyre/dns.h>
#include <gyre/error.h>
#include <gyre/executor.h>
#include <gyre/file.h>
#include <gyre/future.h>
#include <gyre/generator.h>
#include <gyre/inspect.h>
#include <gyre/loop.h>
#include <gyre/memory.h>
#include <gyre/net.h>
#include <gyre/offload.h>
#include <gyre/park.h>
#include <gyre/pipeline.h>
#include <gyre/process.h>
#include <gyre/scope.h>
#include <gyre/serve.h>
#include <gyre/signal.h>
#include <gyre/signal_queue.h>
#include <gyre/sim.h>
#include <gyre/socket.h>
#include <gyre/socket_future.h>
#include <gyre/stepper.h>
#include <gyre/stream.h>
#include <gyre/sync.h>
#include <gyre/system.h>
#include <gyre/task.h>
#include <gyre/timer.h>
#include <gyre/trials.h>
#include <gyre/udp.h>
#include <gyre/watcher.h>
#include <gyre/workers.h>

#endif
