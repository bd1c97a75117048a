//! Text to [`Json`], within the limits.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::Json;
use super::decimal::{Decimal, WrittenNumbers, nearest_double};
use crate::issue::{Issue, IssueCode};
use crate::limits::{JSON_BYTES, JSON_DEPTH, JSON_VALUES};
use crate::substring;

pub fn parse(text: &str) -> Result<Json<'_>, Issue> {
    if text.len() > JSON_BYTES {
        return Err(too_large(format!("{} MiB", JSON_BYTES >> 20)));
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut builder = Builder { written: WrittenNumbers::in_text(text), ..Builder::default() };
    let mut source = serde_json::Deserializer::from_str(text);
    let parsed = (&mut builder).deserialize(&mut source).and_then(|json| source.end().map(|()| json));
    match builder.refusal {
        Some(refusal) => Err(refusal.issue()),
        None => parsed.map_err(|error| builder.issue(text, &error)),
    }
}

fn too_large(limit: String) -> Issue {
    Issue::new(IssueCode::TooLarge, "", format!("The input is past the limit of {limit}. Make it smaller."))
}

/// Why valid JSON is not read. It is noted, since making a serde_json error adds 5 KB to the compressed module.
#[derive(Clone, Copy)]
enum Refusal {
    Values,
    Depth,
    HugeNumber,
}

impl Refusal {
    fn issue(self) -> Issue {
        match self {
            Self::Values => too_large(format!("{JSON_VALUES} keys and values")),
            Self::Depth => too_large(format!("{JSON_DEPTH} levels of nesting")),
            Self::HugeNumber => Issue::invalid("", "Not valid JSON: number out of range. Make it smaller."),
        }
    }
}

#[derive(Default)]
struct Builder<'t> {
    refusal: Option<Refusal>,
    numbers: usize,
    written: WrittenNumbers<'t>,
    values: usize,
    depth: usize,
    /// The keys and indexes around a fault, innermost first.
    trail: Vec<String>,
}

impl Builder<'_> {
    /// Takes serde_json's reading of the next number in the text, which for a long one is only close.
    fn number(&mut self, close: f64, is_small_integer: bool) -> Json<'static> {
        self.numbers += 1;
        let written = if is_small_integer { None } else { self.written.find(self.numbers) };
        // A double holds any 15 digits, unless an exponent takes them out of its range.
        let may_differ = |text: &&str| text.len() > 15 || text.contains(['e', 'E']);
        let Some(text) = written.filter(may_differ) else { return Json::Number(close) };
        let exact = Decimal::parse(text);
        if exact == Decimal::of(close) {
            return Json::Number(close);
        }
        let Some(nearest) = nearest_double(text) else { return self.refuse(Refusal::HugeNumber) };
        if exact == Decimal::of(nearest) { Json::Number(nearest) } else { Json::Exact(text.into()) }
    }

    /// Keeps the first refusal, and gives a stand-in that nobody will read.
    fn refuse(&mut self, refusal: Refusal) -> Json<'static> {
        self.refusal.get_or_insert(refusal);
        Json::Null
    }

    fn issue(&self, text: &str, error: &serde_json::Error) -> Issue {
        let described = error.to_string();
        let cause =
            substring::split_once(&described, " at line ").map_or(described.as_str(), |(cause, _)| cause);
        if substring::contains(cause, "hex escape") {
            // The syntax is fine, and an object passed by a program has no lines: give the path.
            let issue =
                Issue::invalid("", "This text holds half of a surrogate pair. Use well-formed Unicode.");
            return self.trail.iter().fold(issue, |issue, segment| issue.under(segment));
        }
        // serde_json counts bytes, and editors count characters.
        let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
        let (column, found) = (1..)
            .zip(line.char_indices().take_while(|&(offset, _)| offset < error.column()))
            .last()
            .map_or((1, ' '), |(column, (_, found))| (column, found));
        let advice = match found {
            _ if text.trim().is_empty() => "The text is empty",
            _ if text.contains('\0') => "The text looks like UTF-16. Save it as UTF-8",
            _ if error.is_eof() => "The text ends early. Check that it was saved whole",
            '`' => "Remove the Markdown fence",
            '<' | '=' | '>' if substring::contains(text, "<<<<<<<") => "Resolve the merge conflict",
            _ if text
                .starts_with(|first: char| first.is_ascii_alphabetic() || first == '.' || first == '-') =>
            {
                "Give JSON text, and not YAML or the name of a file"
            }
            '/' | '#' => "JSON has no comments. Remove this one",
            '\'' | '‘' | '’' | '“' | '”' => "Use straight double quotes",
            '\u{a0}' => "Replace the no-break space with an ordinary one",
            _ => "Correct the syntax there",
        };
        Issue::invalid(
            "",
            format!("Not valid JSON at line {}, column {column}: {cause}. {advice}.", error.line()),
        )
    }
}

impl<'a> DeserializeSeed<'a> for &mut Builder<'_> {
    type Value = Json<'a>;

    fn deserialize<D: Deserializer<'a>>(self, source: D) -> Result<Json<'a>, D::Error> {
        self.values += 1;
        // Leaving the value unread stops the parser, which finds it where a comma should be.
        if self.values > JSON_VALUES {
            return Ok(self.refuse(Refusal::Values));
        }
        if self.depth > JSON_DEPTH {
            return Ok(self.refuse(Refusal::Depth));
        }
        source.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for &mut Builder<'_> {
    type Value = Json<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'a>, E> {
        Ok(self.number(number as f64, number.unsigned_abs() < 1 << 53))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'a>, E> {
        Ok(self.number(number as f64, number < 1 << 53))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'a>, E> {
        Ok(self.number(number, false))
    }

    fn visit_bytes<E: de::Error>(self, exact_number: &[u8]) -> Result<Json<'a>, E> {
        str::from_utf8(exact_number).map(|text| Json::Exact(text.into())).map_err(|_| E::custom(""))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut source: A) -> Result<Json<'a>, A::Error> {
        self.depth += 1;
        let mut items = Vec::new();
        while let Some(item) =
            source.next_element_seed(&mut *self).inspect_err(|_| self.trail.push(items.len().to_string()))?
        {
            items.push(item);
        }
        self.depth -= 1;
        Ok(Json::List(items))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut source: A) -> Result<Json<'a>, A::Error> {
        self.depth += 1;
        let mut fields = Vec::new();
        while let Some(Key(key)) = source.next_key()? {
            self.values += 1;
            let value =
                source.next_value_seed(&mut *self).inspect_err(|_| self.trail.push(key.to_string()))?;
            fields.push((key, value));
        }
        self.depth -= 1;
        Ok(Json::Object(fields))
    }
}

/// An object's key, which is borrowed unless it has an escape.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Lets a typed input carry a part that is checked later, or not at all.
impl<'a> Deserialize<'a> for Json<'static> {
    fn deserialize<D: Deserializer<'a>>(source: D) -> Result<Self, D::Error> {
        let mut builder = Builder::default();
        let json = (&mut builder).deserialize(source)?;
        if builder.refusal.is_some() { Err(de::Error::custom("")) } else { Ok(owned(json)) }
    }
}

fn owned(json: Json) -> Json<'static> {
    let keep = |text: Cow<str>| Cow::Owned(text.into_owned());
    match json {
        Json::Null => Json::Null,
        Json::Bool(value) => Json::Bool(value),
        Json::Number(number) => Json::Number(number),
        Json::Exact(text) => Json::Exact(text),
        Json::Text(text) => Json::Text(keep(text)),
        Json::List(items) => Json::List(items.into_iter().map(owned).collect()),
        Json::Object(fields) => Json::Object(fields.into_iter().map(|(k, v)| (keep(k), owned(v))).collect()),
    }
}
