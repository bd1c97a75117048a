//! Input past these limits is refused. `docs/limits.md` lists them for users.

/// UTF-16 units in a name.
pub const NAME_UNITS: usize = 512;
/// Bytes in one JSON text.
pub const JSON_BYTES: usize = 32 << 20;
/// Keys and values in one JSON text, which bounds the memory that parsing it takes.
pub const JSON_VALUES: usize = 4_000_000;
/// Levels of nesting in one JSON text.
pub const JSON_DEPTH: usize = 100;
/// Entries in each list of a policy, and in the list of built-ins.
pub const LIST_ENTRIES: usize = 250_000;
/// Categories on one connector.
pub const CONNECTOR_CATEGORIES: usize = 1_000;
