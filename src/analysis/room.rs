//! Keeps a report small, whatever it is about. A short policy can change something for each of many
//! roles on each of many connectors, and every entry repeats their names.

use serde::Serialize;

use crate::json;
use crate::limits::REPORT_LIST_BYTES;

/// The space that one list of a report has taken, and how many entries belong in it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Room {
    pub count: usize,
    bytes: usize,
}

impl Room {
    /// Counts an entry, and makes and lists it unless the list is full.
    pub fn add<T: Serialize>(&mut self, list: &mut Vec<T>, make: impl FnOnce() -> T) {
        list.extend(self.admit(make));
    }

    /// Counts an entry, and makes it if there is still room for it.
    pub fn admit<T: Serialize>(&mut self, make: impl FnOnce() -> T) -> Option<T> {
        self.count += 1;
        let entry = (self.bytes < REPORT_LIST_BYTES).then(make)?;
        self.bytes += json::write(&entry).map_or(0, |text| text.len());
        Some(entry)
    }
}
