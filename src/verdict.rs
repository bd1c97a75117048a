//! What the engine answers.

use serde::{Deserialize, Serialize};

/// What happens to a tool, from least to most strict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The model sees the tool and may call it.
    #[default]
    Allow,
    /// The model sees the tool, and a person approves each call.
    Approval,
    /// The model never sees the tool, and a call is refused.
    Block,
}

impl Decision {
    pub const ALL: [Self; 3] = [Self::Allow, Self::Approval, Self::Block];

    pub fn word(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Approval => "approval",
            Self::Block => "block",
        }
    }
}

macro_rules! reasons {
    ($($reason:ident,)*) => {
        /// Why a tool got its decision.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
        #[serde(rename_all = "snake_case")]
        pub enum Reason { $($reason,)* }

        impl Reason {
            pub const ALL: &[Self] = &[$(Self::$reason,)*];
        }
    };
}

reasons! {
    IdentityInvalid,
    ToolInvalid,
    UnknownBuiltin,
    Builtin,
    PolicyUnavailable,
    UnknownConnector,
    GlobalBlock,
    RoleBlock,
    ConnectorClosed,
    GrantsInvalid,
    DefinitionChanged,
    Unreviewed,
    GlobalApproval,
    Grant,
    Baseline,
    RoleAllow,
    SystemRole,
}

/// A rule's index in the policy's `rules`.
pub type RuleIndex = usize;

/// The answer for one person and one tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Verdict {
    pub decision: Decision,
    pub reason: Reason,
    /// The deciding rule's index in `rules`, or `null` when no rule decided.
    pub rule: Option<RuleIndex>,
}

impl Verdict {
    pub const fn new(decision: Decision, reason: Reason) -> Self {
        Self { decision, reason, rule: None }
    }

    pub const fn block(reason: Reason) -> Self {
        Self::new(Decision::Block, reason)
    }

    pub const fn allow(reason: Reason) -> Self {
        Self::new(Decision::Allow, reason)
    }

    #[must_use]
    pub const fn by(self, rule: RuleIndex) -> Self {
        Self { rule: Some(rule), ..self }
    }
}
