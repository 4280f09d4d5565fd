use crate::meter::Meter;
use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use tokio::sync::mpsc::{channel, Receiver};
use tokio::sync::Mutex;

const STAGES: usize = 3;
const WORKERS: usize = 4;
const CAPACITY: usize = 16;
const YIELD_EVERY: usize = 4;

/// A tokio channel has one receiver, so the workers share it under a lock.
fn stage(input: Receiver<usize>) -> Receiver<usize> {
    let input = Arc::new(Mutex::new(input));
    let (sender, output) = channel(CAPACITY);
    for _ in 0..WORKERS {
        let (input, sender) = (input.clone(), sender.clone());
        tokio::spawn(async move {
            loop {
                let next = input.lock().await.recv().await;
                let Some(item) = next else { return };
                if item % YIELD_EVERY == 0 {
                    tokio::task::yield_now().await;
                }
                sender.send(item + 1).await.expect("a receiver");
            }
        });
    }
    output
}

/// Restores the order, if asked to. Returns the count of the items and their sum.
async fn collect(mut output: Receiver<usize>, ordered: bool) -> (usize, usize) {
    let (mut taken, mut sum) = (0, 0);
    let mut early = BTreeSet::new();
    while let Some(item) = output.recv().await {
        if ordered && item != taken + 1 + STAGES {
            early.insert(item);
            continue;
        }
        let mut next = Some(item);
        while let Some(item) = next {
            (taken, sum) = (taken + 1, sum + item);
            next = early.take(&(item + 1));
        }
    }
    (taken, sum)
}

pub async fn run(total: usize, ordered: bool) -> io::Result<()> {
    let meter = Meter::start();
    let (sender, source) = channel(CAPACITY);
    tokio::spawn(async move {
        for item in 1..=total {
            sender.send(item).await.expect("a receiver");
        }
    });
    let output = (0..STAGES).fold(source, |input, _| stage(input));
    let (taken, sum) = tokio::spawn(collect(output, ordered)).await?;
    assert_eq!(sum, total * (total + 1) / 2 + total * STAGES);
    meter.report(taken);
    Ok(())
}
