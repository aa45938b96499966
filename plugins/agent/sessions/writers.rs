//! The sessions that this daemon writes to. Only the latest keep their logs open.

use super::claims::Claims;
use super::folder::Folder;
use super::writer::Writer;
use plugd_sdk::Result;
use std::collections::VecDeque;

const MAX_OPEN: usize = 64;

pub struct Writers {
    claims: Claims,
    /// The one that was used last comes first.
    open: VecDeque<Writer>,
}

impl Writers {
    pub fn new(folder: &Folder, daemon: u32) -> Self {
        Self { claims: Claims::new(folder.path.join("claims"), daemon), open: VecDeque::new() }
    }

    pub fn claim(&mut self, folder: &Folder, id: &str) -> Result<&mut Writer> {
        let writer = match self.take(id).filter(Writer::is_current) {
            Some(writer) => writer,
            None => Writer::open(folder, id).and_then(|writer| self.claims.take(id).map(|()| writer))?,
        };
        self.open.truncate(MAX_OPEN - 1);
        self.open.push_front(writer);
        Ok(&mut self.open[0])
    }

    pub fn release(&mut self, folder: &Folder, id: &str) -> Result<()> {
        folder.path_of(id)?;
        self.take(id);
        self.claims.give_up(id)
    }

    /// The claims stay, for the plugin's next generation.
    pub fn close_all(&mut self) {
        self.open.clear();
    }

    fn take(&mut self, id: &str) -> Option<Writer> {
        self.open.remove(self.open.iter().position(|writer| writer.log.header.id == id)?)
    }
}
