//! The tokio peers, one to a subcommand. Each mirrors the Gyre program of the same name.

mod channel;
mod echo;
mod executor;
mod meter;
mod million;
mod pipeline;
mod tasks;
mod toolkit;

use std::io;
use tokio::runtime::Builder;

fn main() -> io::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let count = |text: &str| text.parse().expect("a count");
    let mut builder = Builder::new_current_thread();
    match words[..] {
        ["yield", total] => builder.build()?.block_on(tasks::take_turns(count(total))),
        ["spawn", total] => builder.build()?.block_on(tasks::spawn(count(total))),
        ["channel", total] => builder.build()?.block_on(channel::run(count(total))),
        ["million", total] => builder.build()?.block_on(million::run(count(total))),
        ["executor", total] => builder.build()?.block_on(executor::run(count(total))),
        ["pipeline-unordered", total] => builder
            .build()?
            .block_on(pipeline::run(count(total), false)),
        ["pipeline-ordered", total] => builder.build()?.block_on(pipeline::run(count(total), true)),
        ["toolkit", way, total] => {
            if matches!(way, "deadline" | "sleep") {
                builder.enable_time();
            }
            builder.build()?.block_on(toolkit::run(way, count(total)))
        }
        ["echo", "1024"] => builder.enable_io().build()?.block_on(echo::serve::<1024>()),
        ["echo", "65536"] => builder
            .enable_io()
            .build()?
            .block_on(echo::serve::<65536>()),
        _ => panic!("usage: peer COMMAND [ARGUMENT]"),
    }
}
