use crate::meter::Meter;
use std::io;
use tokio::task::{yield_now, JoinSet};

const LIMIT: usize = 16;

/// Keeps a `JoinSet` topped up to the limit.
async fn submit_all(total: usize) -> io::Result<usize> {
    let mut jobs = JoinSet::new();
    let (mut submitted, mut done) = (0, 0);
    loop {
        while submitted < total && jobs.len() < LIMIT {
            jobs.spawn(yield_now());
            submitted += 1;
        }
        match jobs.join_next().await {
            Some(result) => result?,
            None => return Ok(done),
        }
        done += 1;
    }
}

pub async fn run(total: usize) -> io::Result<()> {
    let meter = Meter::start();
    meter.report(tokio::spawn(submit_all(total)).await??);
    Ok(())
}
