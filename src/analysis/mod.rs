//! What a policy means as a whole.
