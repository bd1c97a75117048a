use toolrank::analysis::{diff, lint, opening, playbook, policy_tests, table, users};

use crate::Types;

pub fn add_roots(types: &mut Types) {
    types.add::<diff::Diff>();
    types.add::<lint::Finding>();
    types.add::<opening::Opening>();
    types.add::<playbook::Playbook>();
    types.add::<policy_tests::PolicyTest>();
    types.add::<policy_tests::TestReport>();
    types.add::<table::ConnectorTools>();
    types.add::<users::ToolUsers>();
}
