use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tokio::sync::Notify;
use tokio::task::yield_now;

static PARKED: AtomicUsize = AtomicUsize::new(0);
static ENDED: AtomicUsize = AtomicUsize::new(0);

/// Stands still while the driver looks at this process's memory.
fn pause_for_driver() -> io::Result<()> {
    println!("paused");
    io::stdin().read_line(&mut String::new()).map(drop)
}

async fn park(release: &Notify) {
    PARKED.fetch_add(1, Relaxed);
    release.notified().await;
    ENDED.fetch_add(1, Relaxed);
}

pub async fn run(tasks: usize) -> io::Result<()> {
    let release: &Notify = Box::leak(Box::default());
    pause_for_driver()?;
    for _ in 0..tasks {
        tokio::spawn(park(release));
    }
    while PARKED.load(Relaxed) < tasks {
        yield_now().await;
    }
    pause_for_driver()?;
    assert_eq!(ENDED.load(Relaxed), 0, "a task did not stay parked");
    release.notify_waiters();
    while ENDED.load(Relaxed) < tasks {
        yield_now().await;
    }
    println!("{}", ENDED.load(Relaxed));
    Ok(())
}
