//! Sorting. Each use of the standard sort adds kilobytes to the wasm module, and a heap adds few.

use std::collections::BinaryHeap;

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    BinaryHeap::from_iter(items).into_sorted_vec()
}
