//! Lines from the terminal. Unlike a read on a thread, a wait that is given up takes nothing that is typed later.

use crate::cli::output;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::io::{self, IsTerminal};
use tokio::net::unix::pipe::Receiver;

/// The most that a terminal lets a line hold, with its end. It drops the rest without a word.
const LINE: usize = 4096;

pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn discard_typed() {
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
}

/// The next line, with any that were pasted along with it. None for Ctrl-D, or if the terminal is gone.
pub async fn lines() -> Option<String> {
    loop {
        let typed = typed().await?;
        if typed.split(|byte| *byte == b'\n').all(|line| line.len() < LINE - 1) {
            return Some(String::from_utf8_lossy(&typed).trim().into());
        }
        output::remark("That was not sent, because the terminal has cut a line short. At the prompt, it would fit.");
    }
}

async fn typed() -> Option<Vec<u8>> {
    let terminal = Receiver::from_owned_fd_unchecked(rustix::stdio::stdin().try_clone_to_owned().ok()?).ok()?;
    // The shell shares the descriptor, so it stays blocking, and is read only when that cannot block.
    let has_line = || poll(&mut [PollFd::new(&terminal, PollFlags::IN)], Some(&Timespec::default())) == Ok(1);
    while !has_line() {
        // Forgets that it was readable, so that the wait is for something new.
        let _ = terminal.try_io(|| io::Result::<()>::Err(io::ErrorKind::WouldBlock.into()));
        terminal.readable().await.ok()?;
    }
    let (mut typed, mut line) = (Vec::new(), [0; LINE]);
    while has_line()
        && let Ok(length @ 1..) = rustix::io::read(&terminal, &mut line)
    {
        typed.extend(&line[..length]);
    }
    (!typed.is_empty()).then_some(typed)
}
