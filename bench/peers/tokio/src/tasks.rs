use crate::meter::Meter;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const YIELDING_TASKS: usize = 64;
const SPAWN_BATCH: usize = 1000;

static LAST_TO_RUN: AtomicUsize = AtomicUsize::new(0);

/// Returns how many of the yields let another task run.
async fn yield_repeatedly(identity: usize, yields: usize) -> usize {
    let mut switches = 0;
    for _ in 0..yields {
        LAST_TO_RUN.store(identity, Relaxed);
        tokio::task::yield_now().await;
        switches += usize::from(LAST_TO_RUN.load(Relaxed) != identity);
    }
    switches
}

pub async fn take_turns(total: usize) -> io::Result<()> {
    let yields_per_task = total / YIELDING_TASKS;
    let meter = Meter::start();
    let tasks: Vec<_> = (0..YIELDING_TASKS)
        .map(|identity| tokio::spawn(yield_repeatedly(identity, yields_per_task)))
        .collect();
    let mut switches = 0;
    for task in tasks {
        switches += task.await?;
    }
    assert!(switches >= total / 10 * 9, "yields did not switch tasks");
    meter.report(yields_per_task * YIELDING_TASKS);
    Ok(())
}

pub async fn spawn(total: usize) -> io::Result<()> {
    let mut runs = 0;
    let mut tasks = Vec::with_capacity(SPAWN_BATCH);
    let meter = Meter::start();
    for _ in 0..total / SPAWN_BATCH {
        tasks.extend((0..SPAWN_BATCH).map(|_| tokio::spawn(async { 1 })));
        for task in tasks.drain(..) {
            runs += task.await?;
        }
    }
    meter.report(runs);
    Ok(())
}
