//! Analysis of policies.
