//! The tools that an installation has seen.
