/// Seeded choices, so that a failure repeats.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % count
    }

    pub fn pick<T: Copy>(&mut self, list: &[T]) -> T {
        list[self.below(list.len())]
    }
}

/// How many seeded rounds a test takes: all of them for a release, and otherwise a fifth.
pub fn rounds(all: u64) -> u64 {
    if std::env::var_os("TOOLRANK_FULL_TESTS").is_some() { all } else { all / 5 }
}
