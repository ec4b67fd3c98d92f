//! A tool's arguments, as hosts really send them.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::base::skim;

/// No schema shows it to the model: a hook or the host adds it.
pub const SESSION: &str = "session_id";

/// Drops the fields that the schema lacks, which a host adds for its own use, and gives the rest their types.
pub fn conform(schema: &Value, mut arguments: Map<String, Value>) -> Value {
    let fields = &schema["properties"];
    arguments.retain(|name, _| name == SESSION || fields.get(name).is_some());
    for (name, value) in &mut arguments {
        if let Some(meant) = as_declared(&fields[name], value) {
            *value = meant;
        }
    }
    Value::Object(arguments)
}

/// The value of the field's type that `sent` spells, if it came as another type.
fn as_declared(field: &Value, sent: &Value) -> Option<Value> {
    let declared = field["type"].as_str()?;
    if declared == "string" && sent.is_number() {
        // An id may be all digits.
        return Some(sent.to_string().into());
    }
    let meant: Value = skim::tree(sent.as_str()?.as_bytes()).ok()?;
    let fits = match meant {
        Value::Null => declared != "string",
        Value::Bool(_) => declared == "boolean",
        Value::Number(_) => declared == "integer",
        Value::Array(_) => declared == "array",
        Value::Object(_) => declared == "object",
        // In free text, quotation marks are the writer's own.
        Value::String(_) => field.get("enum").is_some(),
    };
    fits.then_some(meant)
}

/// A refusal names the field, so that the agent can correct it.
pub fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T> {
    serde_path_to_error::deserialize(arguments).context("wrong arguments")
}
