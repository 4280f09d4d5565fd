//! The tokio peers, one to a subcommand. Each mirrors the Gyre program of the same name.

mod echo;
mod meter;
mod tasks;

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
        ["echo"] => builder.enable_io().build()?.block_on(echo::serve()),
        _ => panic!("usage: peer COMMAND [ARGUMENT]"),
    }
}
