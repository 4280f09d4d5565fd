use crate::meter::Meter;
use std::io;
use tokio::sync::mpsc;

/// Both ends are spawned, as tokio wakes the future in `block_on` more slowly than a task.
pub async fn run(trips: usize) -> io::Result<()> {
    let (send_there, mut there) = mpsc::channel::<usize>(1);
    let (send_back, mut back) = mpsc::channel(1);
    tokio::spawn(async move {
        while let Some(number) = there.recv().await {
            send_back.send(number + 1).await.expect("a receiver");
        }
    });
    let meter = Meter::start();
    let asker = tokio::spawn(async move {
        let mut number = 0;
        for _ in 0..trips {
            send_there.send(number).await.expect("a receiver");
            number = back.recv().await.expect("an answer");
        }
        number
    });
    meter.report(asker.await?);
    Ok(())
}
