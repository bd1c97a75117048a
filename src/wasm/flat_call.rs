//! The quick way in for the commonest call: a few top-level arguments, each a number, a boolean or
//! short ASCII text. `flat-call.ts` writes them straight into this module's memory, which saves
//! writing JSON, copying it and parsing it. Any other call goes as JSON.
//!
//! A record is a tag and a name, and then a value if the tag calls for one. Text is its length in one
//! byte and then its bytes. A number is its eight bytes, least significant first.

use std::cell::RefCell;

use wasm_bindgen::prelude::*;

use crate::json::Json;
use crate::limits::FLAT_CALL_BYTES;

const ROLE: u8 = 1;
const NUMBER: u8 = 2;
const TEXT: u8 = 3;
const FALSE: u8 = 4;
const TRUE: u8 = 5;

thread_local! {
    static RECORDS: RefCell<[u8; FLAT_CALL_BYTES]> = const { RefCell::new([0; FLAT_CALL_BYTES]) };
}

/// `[memory, offset]`: where to write the records.
#[wasm_bindgen(js_name = flatCallBuffer)]
pub fn flat_call_buffer() -> JsValue {
    let offset = RECORDS.with(|records| records.as_ptr() as u32);
    super::host::pair(wasm_bindgen::memory(), offset.into())
}

/// Gives `judge` the roles and the arguments in the first `length` bytes. Bad records give it neither.
pub fn read<T>(length: usize, judge: impl FnOnce(&[&str], Option<&Json>) -> T) -> T {
    RECORDS.with_borrow(|records| {
        let (roles, args) = records.get(..length).and_then(decode).unzip();
        judge(&roles.unwrap_or_default(), args.as_ref())
    })
}

fn decode(mut rest: &[u8]) -> Option<(Vec<&str>, Json<'_>)> {
    let (mut roles, mut fields) = (Vec::new(), Vec::with_capacity(4));
    while let Some(&tag) = rest.split_off_first() {
        let name = text(&mut rest)?;
        let value = match tag {
            ROLE => {
                roles.push(name);
                continue;
            }
            NUMBER => Json::Number(f64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
            TEXT => Json::Text(text(&mut rest)?.into()),
            FALSE | TRUE => Json::Bool(tag == TRUE),
            _ => return None,
        };
        fields.push((name.into(), value));
    }
    Some((roles, Json::Object(fields)))
}

fn text<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    let length = usize::from(*rest.split_off_first()?);
    str::from_utf8(rest.split_off(..length)?).ok()
}
