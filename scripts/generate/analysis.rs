use crate::Types;

pub fn add_roots(_types: &mut Types) {}
