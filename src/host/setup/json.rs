//! Editing JSON settings in place, through a tree that keeps every comment and space.

use anyhow::{Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::Value;

use super::layout::{self, HookEntry, NAME, Part, SettingsLayout};
use super::{Containers, SettingsFile, VERSION, pointer};

/// JSON with comments and trailing commas, as editors allow in settings. Anything looser is a mistake.
const WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

fn parse(text: &str) -> Result<CstRootNode> {
    let root = CstRootNode::parse(text, &WITH_COMMENTS).map_err(syntax_fault)?;
    match root.value() {
        Some(value) if value.as_object().is_none() => Err(fault(&value, "the settings are not an object")),
        _ => Ok(root),
    }
}

pub fn parse_strictly(text: &str, layout: &SettingsLayout) -> Result<()> {
    let (allow_comments, allow_trailing_commas) = (layout.reads_comments, layout.reads_trailing_commas);
    let options = ParseOptions { allow_comments, allow_trailing_commas, ..WITH_COMMENTS };
    jsonc_parser::parse_to_value(text, &options).map(drop).map_err(syntax_fault)
}

pub fn read(text: &str) -> Result<Value> {
    Ok(parse(text)?.to_serde_value().unwrap_or_default())
}

pub fn add(target: &SettingsFile, text: &str) -> Result<String> {
    let document = parse(text)?;
    let root = document.object_value_or_set();
    if target.has(Part::Version) && member(&root, VERSION)?.is_none() {
        set(&root, VERSION, &1.into());
    }
    if target.has(Part::Hooks) {
        add_hooks(target, &object_at(&root, &["hooks"])?)?;
    }
    if target.has(Part::Server) {
        let server = object_at(&root, &[target.layout().servers, NAME])?;
        for (key, value) in &target.server() {
            set(&server, key, value);
        }
    }
    for (keys, item) in target.allowances() {
        let list = list_at(&root, keys)?;
        if !list.elements().iter().any(|element| value_of(element) == item) {
            append(&list, &item.into());
        }
    }
    Ok(document.to_string())
}

/// Updates a hook where it stands, because Codex records its trust in every hook by position.
fn add_hooks(target: &SettingsFile, events: &CstObject) -> Result<()> {
    let mut missing = layout::hooks(target.host);
    for (event, group, handler) in own_handlers(target, events) {
        let is_alone = group.array_value("hooks").is_none_or(|handlers| handlers.elements().len() == 1);
        let matcher = group.to_serde_value().unwrap_or_default()["matcher"].take();
        let has_matcher =
            |hook: &HookEntry| matcher.as_str().unwrap_or_default() == hook.matcher.unwrap_or_default();
        let Some(index) =
            missing.iter().position(|hook| hook.event == event && (is_alone || has_matcher(hook)))
        else {
            remove_handler(group, handler);
            continue;
        };
        let hook = missing.remove(index);
        let command = target.command(&hook);
        for key in ["command", "args", "shell"] {
            match command.get(key) {
                Some(value) => set(&handler, key, value),
                None => handler.get(key).into_iter().for_each(|stale| stale.remove()),
            }
        }
        if !has_matcher(&hook) {
            set(&group, "matcher", &hook.matcher.unwrap_or_default().into());
        }
    }
    for hook in missing {
        append(&list_at(events, &[hook.event])?, &target.group(&hook));
    }
    Ok(())
}

pub fn remove(target: &SettingsFile, text: &str, kept: &Containers) -> Result<String> {
    let document = parse(text)?;
    let Some(root) = document.object_value() else { return Ok(text.to_owned()) };
    let prune = |keys: &[&str]| prune(&root, keys, kept);
    if let Some(events) = root.object_value("hooks").filter(|_| target.has(Part::Hooks)) {
        for (event, group, handler) in own_handlers(target, &events) {
            remove_handler(group, handler);
            prune(&["hooks", &event]);
            let is_ours = target.has(Part::Version) && !kept.contains(&pointer(&[VERSION]));
            // Hooks that came after ours may need it.
            let is_needless = root.get("hooks").is_none() || kept.contains(&pointer(&["hooks"]));
            if let Some(version) = root.get(VERSION).filter(|_| is_ours && is_needless) {
                version.remove();
                prune(&[]);
            }
        }
    }
    let servers = root.object_value(target.layout().servers).filter(|_| target.has(Part::Server));
    if let Some(server) = servers.and_then(|servers| servers.get(NAME)) {
        server.remove();
        prune(&[target.layout().servers]);
    }
    for (keys, item) in target.allowances() {
        let list = find(&root, keys).and_then(|node| node.as_array());
        for element in list.iter().flat_map(CstArray::elements).filter(|element| value_of(element) == item) {
            element.remove();
            prune(keys);
        }
    }
    Ok(document.to_string())
}

/// Each handler of ours, after its event and its group. One that is in no group stands for its own.
fn own_handlers(target: &SettingsFile, events: &CstObject) -> Vec<(String, CstObject, CstObject)> {
    let objects = |list: Option<CstArray>| -> Vec<CstObject> {
        list.iter().flat_map(CstArray::elements).filter_map(|element| element.as_object()).collect()
    };
    let mut found = Vec::new();
    for event in events.properties() {
        for group in objects(event.array_value()) {
            let alone = group.get("hooks").is_none().then(|| group.clone());
            for handler in objects(group.array_value("hooks")).into_iter().chain(alone) {
                if target.invocation(&handler.to_serde_value().unwrap_or_default()).is_some() {
                    found.push((event.decoded_name().unwrap_or_default(), group.clone(), handler));
                }
            }
        }
    }
    found
}

fn remove_handler(group: CstObject, handler: CstObject) {
    let handlers = group.array_value("hooks");
    handler.remove();
    if handlers.is_some_and(|handlers| handlers.elements().is_empty()) {
        group.remove();
    }
}

/// Removes the container under `keys` and then its parents, while they hold nothing, not even a comment.
fn prune(root: &CstObject, keys: &[&str], kept: &Containers) {
    for depth in (0..=keys.len()).rev() {
        let Some(node) = find(root, &keys[..depth]) else { return };
        let is_empty = node
            .children()
            .iter()
            .all(|child| child.is_token() || child.is_whitespace() || child.is_newline());
        if !is_empty || kept.contains(&pointer(&keys[..depth])) {
            return;
        }
        match node.parent().and_then(|parent| parent.as_object_prop()) {
            Some(property) => property.remove(),
            None => node.remove(),
        }
    }
}

fn find(root: &CstObject, keys: &[&str]) -> Option<CstNode> {
    keys.iter().try_fold(CstNode::from(root.clone()), |node, key| node.as_object()?.get(key)?.value())
}

fn object_at(root: &CstObject, keys: &[&str]) -> Result<CstObject> {
    keys.iter().try_fold(root.clone(), |parent, key| match member(&parent, key)? {
        Some(value) => value.as_object().ok_or_else(|| fault(&value, &format!("`{key}` is not an object"))),
        None => Ok(parent.object_value_or_set(key)),
    })
}

fn list_at(root: &CstObject, keys: &[&str]) -> Result<CstArray> {
    let (parents, key) = (&keys[..keys.len() - 1], keys[keys.len() - 1]);
    let parent = object_at(root, parents)?;
    match member(&parent, key)? {
        Some(value) => value.as_array().ok_or_else(|| fault(&value, &format!("`{key}` is not a list"))),
        None => Ok(parent.array_value_or_set(key)),
    }
}

/// Of a key given twice the hosts read the last and this tree edits the first, so that is refused.
fn member(object: &CstObject, key: &str) -> Result<Option<CstNode>> {
    let named =
        object.properties().into_iter().filter(|property| property.decoded_name().as_deref() == Some(key));
    let mut values = named.filter_map(|property| property.value());
    match (values.next(), values.next()) {
        (_, Some(second)) => Err(fault(&second, &format!("`{key}` is given twice"))),
        (first, None) => Ok(first),
    }
}

/// On a line of its own if the list has comments, since an element is removed with the comments on its line.
fn append(list: &CstArray, value: &Value) {
    if list.children().iter().any(CstNode::is_comment) {
        list.ensure_multiline();
    }
    list.append(input(value));
}

fn set(object: &CstObject, key: &str, value: &Value) {
    match object.get(key) {
        Some(property) if property.value().is_some_and(|old| value_of(&old) == *value) => {}
        Some(property) => property.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

fn value_of(node: &CstNode) -> Value {
    node.to_serde_value().unwrap_or_default()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(elements) => CstInputValue::Array(elements.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

fn syntax_fault(error: ParseError) -> anyhow::Error {
    anyhow!("line {}: {}", error.line_display(), error.kind())
}

fn fault(node: &CstNode, message: &str) -> anyhow::Error {
    let path = std::iter::once(node.clone()).chain(node.ancestors().map(CstNode::from));
    let before = path.flat_map(|node| node.previous_siblings().collect::<Vec<_>>());
    let line = 1 + before.map(|node| node.to_string().matches('\n').count()).sum::<usize>();
    anyhow!("line {line}: {message}")
}
