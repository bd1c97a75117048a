//! Changes to a policy.
