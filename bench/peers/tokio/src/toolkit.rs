use crate::meter::Meter;
use std::future::{poll_fn, Future};
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tokio::sync::{mpsc, Mutex, Semaphore};
use tokio::task::{yield_now, JoinHandle};
use tokio::time::{sleep, timeout};

const TASKS: usize = 16;
const CAPACITY: usize = 256;
const PERMITS: usize = 4;
const BATCH: usize = 1000;

static INSIDE: AtomicUsize = AtomicUsize::new(0);

fn start<F>(count: usize, task: impl Fn() -> F) -> Vec<JoinHandle<usize>>
where
    F: Future<Output = usize> + Send + 'static,
{
    (0..count).map(|_| tokio::spawn(task())).collect()
}

async fn sum(tasks: Vec<JoinHandle<usize>>) -> usize {
    let mut done = 0;
    for task in tasks {
        done += task.await.expect("a result");
    }
    done
}

fn start_senders(count: usize, share: usize) -> mpsc::Receiver<[usize; 8]> {
    let (sender, receiver) = mpsc::channel(CAPACITY);
    start(count, || {
        let sender = sender.clone();
        async move {
            for _ in 0..share {
                sender.send([1; 8]).await.expect("a receiver");
            }
            0
        }
    });
    receiver
}

async fn buffered(total: usize) -> usize {
    let (mut receiver, mut done) = (start_senders(TASKS, total / TASKS), 0);
    while let Some(message) = receiver.recv().await {
        done += message[0];
    }
    done
}

/// What a biased `select!` does, without the macro's crate.
async fn selected(total: usize) -> usize {
    let mut receivers = [(); 2].map(|_| start_senders(TASKS / 2, total / TASKS));
    let mut done = 0;
    while done < total {
        done += poll_fn(|context| {
            for receiver in &mut receivers {
                if let Poll::Ready(Some(message)) = receiver.poll_recv(context) {
                    return Poll::Ready(message[0]);
                }
            }
            Poll::Pending
        })
        .await;
    }
    done
}

async fn yield_inside(limit: usize) {
    let others = INSIDE.load(Relaxed);
    assert!(others < limit, "the lock let too many in");
    INSIDE.store(others + 1, Relaxed);
    yield_now().await;
    INSIDE.store(INSIDE.load(Relaxed) - 1, Relaxed);
}

async fn locked(total: usize) -> usize {
    let mutex = Arc::new(Mutex::new(()));
    let tasks = start(TASKS, || {
        let mutex = mutex.clone();
        async move {
            for _ in 0..total / TASKS {
                let _guard = mutex.lock().await;
                yield_inside(1).await;
            }
            total / TASKS
        }
    });
    sum(tasks).await
}

async fn limited(total: usize) -> usize {
    let semaphore: &Semaphore = Box::leak(Box::new(Semaphore::new(PERMITS)));
    let tasks = start(TASKS, || async move {
        for _ in 0..total / TASKS {
            let _permit = semaphore.acquire().await;
            yield_inside(PERMITS).await;
        }
        total / TASKS
    });
    sum(tasks).await
}

async fn awaited(total: usize) -> usize {
    let mut done = 0;
    while done < total {
        let tasks = start(BATCH, || async {
            yield_now().await;
            1
        });
        done += sum(tasks).await;
    }
    done
}

async fn under_deadlines(total: usize) -> usize {
    let mut done = 0;
    for _ in 0..total {
        done += usize::from(timeout(Duration::from_secs(10), yield_now()).await.is_ok());
    }
    done
}

async fn asleep(total: usize) -> usize {
    let tasks = start(BATCH, || async move {
        for _ in 0..total / BATCH {
            sleep(Duration::from_millis(1)).await;
        }
        total / BATCH
    });
    sum(tasks).await
}

pub async fn run(way: &str, total: usize) -> io::Result<()> {
    let meter = Meter::start();
    let task = match way {
        "buffered" => tokio::spawn(buffered(total)),
        "select" => tokio::spawn(selected(total)),
        "mutex" => tokio::spawn(locked(total)),
        "semaphore" => tokio::spawn(limited(total)),
        "await" => tokio::spawn(awaited(total)),
        "deadline" => tokio::spawn(under_deadlines(total)),
        "sleep" => tokio::spawn(asleep(total)),
        _ => panic!("no such way"),
    };
    meter.report(task.await?);
    Ok(())
}
