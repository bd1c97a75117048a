use toolrank::{catalog, edit};

use crate::Types;

pub fn add_roots(types: &mut Types) {
    types.add::<edit::Edit>();
    types.add::<edit::PolicyChanges>();
    types.add::<catalog::Mark>();
}
