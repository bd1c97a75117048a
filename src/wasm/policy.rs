//! Compiling and deciding.

use wasm_bindgen::prelude::*;

use super::{Refusal, codes, object};
use crate::builtin::Builtins;
use crate::decide::Standing;
use crate::definition::Fingerprint;
use crate::json::{self, Json};
use crate::policy::{Policy, RoleIndex, Section};
use crate::question::Question;

#[wasm_bindgen]
pub struct Compiled(
    pub(super) Policy,
    /// Its text, which edits rewrite. Passing it in again would be a quarter of an edit's time.
    #[cfg_attr(not(feature = "administration"), expect(dead_code))]
    pub(super) String,
);

#[wasm_bindgen]
impl Compiled {
    /// Without a text, the stand-in for a policy that cannot be read. The text comes as UTF-8,
    /// which is copied in one step where a string would be copied a character at a time.
    #[wasm_bindgen(constructor)]
    pub fn new(text: Option<Vec<u8>>, builtins: &str) -> Result<Self, Refusal> {
        let builtins = Builtins::parse(builtins).map_err(|issue| issue.under("builtins"))?;
        let Some(text) = text else { return Ok(Self(Policy::unavailable(builtins), String::new())) };
        let text = String::from_utf8(text).unwrap_or_default();
        Ok(Self(Policy::compile(&text, builtins)?, text))
    }

    /// The ids of the roles in order, as JSON.
    pub fn roles(&self) -> Result<String, Refusal> {
        Ok(json::write(&self.0.document.roles.iter().map(|role| &role.id).collect::<Vec<_>>())?)
    }

    /// One rule, as JSON.
    pub fn rule(&self, index: usize) -> Result<String, Refusal> {
        Ok(json::write(&self.0.document.rules.get(index))?)
    }

    pub fn row(&self, connector: &str) -> usize {
        codes::from_section(self.0.section(connector))
    }

    pub fn cell(&self, row: usize, tool: &str) -> usize {
        codes::cell_of(self.0.locate_in(codes::to_section(row), tool))
    }

    #[wasm_bindgen(js_name = isPinned)]
    pub fn is_pinned(&self, row: usize, cell: usize) -> bool {
        self.0.is_pinned(codes::to_place(row, cell))
    }

    /// `roles` must be sorted.
    pub fn standing(&self, row: usize, roles: &[RoleIndex]) -> usize {
        codes::from_standing(match codes::to_section(row) {
            Section::Declared(connector) => self.0.standing(connector, roles),
            _ => Standing::Closed,
        })
    }

    #[wasm_bindgen(js_name = blocksAll)]
    pub fn blocks_all(&self, row: usize, standing: usize) -> bool {
        matches!(codes::to_section(row), Section::Declared(connector) if self.0.blocks_all(connector, codes::to_standing(standing)))
    }

    pub fn judge(
        &self,
        row: usize,
        cell: usize,
        standing: usize,
        grant: u8,
        fingerprint: Option<String>,
    ) -> usize {
        let (place, standing, grant) =
            (codes::to_place(row, cell), codes::to_standing(standing), codes::to_grant(grant));
        codes::from_verdict(self.0.judge(place, standing, grant, read_fingerprint(fingerprint).as_ref()))
    }

    /// `roles` is a JSON list, or `null` for an identity that is not valid.
    pub fn explain(
        &self,
        row: usize,
        cell: usize,
        roles: &str,
        grant: u8,
        fingerprint: Option<String>,
    ) -> Result<JsValue, Refusal> {
        let roles = json::parse(roles)?;
        Ok(object(&self.0.explain(&Question {
            roles: roles.as_list().and_then(|roles| roles.iter().map(Json::as_str).collect()),
            grant: codes::to_grant(grant),
            place: codes::to_place(row, cell),
            fingerprint: read_fingerprint(fingerprint),
        })))
    }
}

fn read_fingerprint(text: Option<String>) -> Option<Fingerprint> {
    text?.try_into().ok()
}

#[wasm_bindgen]
pub fn verdict(code: usize) -> JsValue {
    object(&codes::to_verdict(code))
}

#[wasm_bindgen]
pub fn fingerprint(tool: &str) -> Result<Option<String>, Refusal> {
    Ok(Fingerprint::of(&json::parse(tool)?)?.map(|fingerprint| fingerprint.as_str().to_owned()))
}

#[wasm_bindgen(js_name = isName)]
pub fn is_name(text: &str) -> bool {
    crate::name::is_name(text)
}
