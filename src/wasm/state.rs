//! Edits and the catalog.
