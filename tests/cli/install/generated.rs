//! Properties of `install` and `uninstall` over generated settings, as varied as people's.

use fastrand::Rng;
use jsonc_parser::cst::CstRootNode;
use serde_json::{Value, json};

use super::{CLAUDE, CLAUDE_STATE, CODEX_CONFIG, CODEX_HOOKS, EVERY_HOST, GEMINI};
use crate::sandbox::Sandbox;

const FILES: [&str; 5] = [CLAUDE, CLAUDE_STATE, CODEX_HOOKS, GEMINI, CODEX_CONFIG];
const SECRET: &str = "hunter2";

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("PROPTEST_CASES").map_or(24, |cases| cases.parse().unwrap())
}

/// Some of `items`, in any order.
fn some<T>(rng: &mut Rng, items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().filter(|_| rng.bool()).collect();
    rng.shuffle(&mut items);
    items
}

fn json_values(rng: &mut Rng) -> Value {
    let group = |command| json!({"matcher": "Bash", "hooks": [{"type": "command", "command": command}]});
    let events = some(rng, ["Stop", "SessionStart", "AfterTool", "Notification"]).into_iter();
    let hooks: Value =
        events.map(|event| (event, some(rng, ["lint", "afterwit stats"].map(group)))).collect();
    let lists = some(rng, ["allow", "deny"]).into_iter();
    let permissions: Value = lists.map(|list| (list, some(rng, ["Read", "Bash(ls *)"]))).collect();
    let servers =
        Value::from_iter(some(rng, [("db", json!({"command": "db", "env": {"PASSWORD": SECRET}}))]));
    let others = [("theme", json!("sombre, é \"}")), ("n", json!([1, 2.5, null]))];
    Value::from_iter(some(
        rng,
        [("hooks", hooks), ("permissions", permissions), ("mcpServers", servers)].into_iter().chain(others),
    ))
}

struct Style {
    indent: &'static str,
    /// The depth from which containers are written on one line.
    flat_from: usize,
    comments: bool,
    trailing_commas: bool,
}

impl Style {
    fn write(&self, rng: &mut Rng, value: &Value, depth: usize) -> String {
        let (open, close, members): (_, _, Vec<_>) = match value {
            Value::Array(items) => {
                ('[', ']', items.iter().map(|item| self.write(rng, item, depth + 1)).collect())
            }
            Value::Object(fields) => {
                let member = |(key, value)| format!("\"{key}\": {}", self.write(rng, value, depth + 1));
                ('{', '}', fields.iter().map(member).collect())
            }
            _ => return value.to_string(),
        };
        let mut comment = |forms: &[&str]| match self.comments && rng.u8(..4) == 0 {
            true => forms[rng.usize(..forms.len())].replace('N', &rng.u32(..).to_string()),
            false => String::new(),
        };
        if depth >= self.flat_from {
            let pad = &self.indent[..usize::from(self.indent.starts_with(' '))];
            return format!("{open}{pad}{}{}{pad}{close}", members.join(", "), comment(&["/* note:N */"]));
        }
        let inner = self.indent.repeat(depth + 1);
        let mut text = format!("{open}{}\n", comment(&[" // note:N"]));
        for (index, member) in members.iter().enumerate() {
            let comma = if index + 1 < members.len() || self.trailing_commas { "," } else { "" };
            let after = comment(&[" // note:N", " /* note:N */", &format!("\n\n{inner}// note:N")]);
            text += &format!("{inner}{member}{comma}{after}\n");
        }
        format!("{text}{}{close}", self.indent.repeat(depth))
    }
}

fn json_text(rng: &mut Rng) -> String {
    let indent = ["  ", "    ", "\t"][rng.usize(..3)];
    let style =
        Style { indent, flat_from: rng.usize(..7), comments: rng.bool(), trailing_commas: rng.u8(..6) == 0 };
    let values = json_values(rng);
    style.write(rng, &values, 0)
}

fn toml_text(rng: &mut Rng) -> String {
    let keys = [
        "model = 'o3'  # note:1",
        "tui.a = 1\nnotify = [\n  'x',\n]\ntui.b = 2",
        "# note:2\n",
        "s = '''\n[x]\n'''",
    ];
    let mut lines = some(rng, keys);
    let mut tables =
        some(rng, ["\n# note:3\n[analytics]\n  enabled=false", "[[skills]]\nname = \"é\"\n# note:4"]);
    match rng.u8(..6) {
        0 => lines.push("mcp_servers = { db = { command = 'hunter2' } }"),
        1 => lines.push("mcp_servers.db.command = 'hunter2'"),
        2 => tables.insert(0, "[mcp_servers]"),
        3 => tables
            .insert(0, "[mcp_servers.db]\ncommand = 'db'\n[mcp_servers.db.env]\nKEY = 'hunter2'\n# note:5"),
        _ => {}
    }
    [lines, tables].concat().join("\n")
}

/// A file as an editor might have saved it, or none.
fn generate(rng: &mut Rng, path: &str) -> Option<String> {
    let body = match rng.u8(..12) {
        0 => return None,
        1 => String::new(),
        _ if path == CODEX_CONFIG => toml_text(rng),
        _ => json_text(rng),
    };
    let text = ["", "", "", "\u{feff}"][rng.usize(..4)].to_owned()
        + &body
        + ["", "\n", "\n", "\n\n"][rng.usize(..4)];
    Some(if rng.u8(..3) == 0 { text.replace('\n', "\r\n") } else { text })
}

fn sandbox_with(seed: u64) -> (Sandbox, [Option<String>; 5]) {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(seed));
    let texts = FILES.map(|path| generate(&mut rng, path).inspect(|text| drop(sandbox.write(path, text))));
    (sandbox, texts)
}

fn texts(sandbox: &Sandbox) -> [Option<String>; 5] {
    FILES.map(|path| std::fs::read_to_string(sandbox.home().join(path)).ok())
}

fn values(path: &str, text: Option<&str>) -> Value {
    let text = text.unwrap_or_default().trim_start_matches('\u{feff}');
    match path {
        CODEX_CONFIG => toml::from_str(text).unwrap(),
        _ if text.trim().is_empty() => json!({}),
        _ => CstRootNode::parse(text, &Default::default()).unwrap().to_serde_value().unwrap(),
    }
}

/// Whether `outer` has every key of `inner` in order, and every element in its place.
fn holds(outer: &Value, inner: &Value) -> bool {
    match (outer, inner) {
        (Value::Object(outer), Value::Object(inner)) => {
            outer.len() >= inner.len() && outer.iter().zip(inner).all(|(a, b)| a.0 == b.0 && holds(a.1, b.1))
        }
        (Value::Array(outer), Value::Array(inner)) => outer.starts_with(inner),
        _ => outer == inner,
    }
}

fn comments(text: Option<&str>) -> Vec<&str> {
    text.unwrap_or_default().split_whitespace().filter(|word| word.starts_with("note:")).collect()
}

#[test]
fn twice_equals_once_other_entries_survive_and_uninstall_restores_the_bytes() {
    for seed in seeds() {
        let (sandbox, originals) = sandbox_with(seed);
        sandbox.run(&EVERY_HOST).ok();
        let once = texts(&sandbox);
        for ((path, original), installed) in FILES.iter().zip(&originals).zip(&once) {
            let (original, text) = (original.as_deref(), installed.as_deref().unwrap());
            let (mut before, mut after) = (values(path, original), values(path, Some(text)));
            if *path == CODEX_CONFIG {
                after["mcp_servers"].as_object_mut().unwrap().remove("afterwit").unwrap();
                before.as_object_mut().unwrap().entry("mcp_servers").or_insert(json!({}));
            }
            assert!(after == before || holds(&after, &before), "seed {seed}: {original:?}\n{text}");
            assert!(text.contains("afterwit"), "seed {seed}: {text}");
            assert_eq!(comments(Some(text)), comments(original), "seed {seed}: {text}");
            let is_crlf = original.is_some_and(|original| original.contains('\r'));
            let expected = if is_crlf { text.matches('\n').count() } else { 0 };
            assert_eq!(text.matches("\r\n").count(), expected, "seed {seed}: {original:?}\n{text:?}");
        }
        assert!(sandbox.files_holding(SECRET).is_empty(), "seed {seed}");
        sandbox.run(&EVERY_HOST).ok();
        assert_eq!(texts(&sandbox), once, "seed {seed}");
        sandbox.run(&["uninstall"]).ok();
        for ((restored, original), installed) in texts(&sandbox).iter().zip(&originals).zip(&once) {
            assert_eq!(restored, original, "seed {seed}: {installed:?}");
        }
    }
}

#[test]
fn an_edit_between_install_and_uninstall_survives() {
    for seed in seeds() {
        let (sandbox, originals) = sandbox_with(seed);
        sandbox.run(&EVERY_HOST).ok();
        for path in FILES {
            let text = sandbox.text(path);
            sandbox.write(
                path,
                match path {
                    CODEX_CONFIG => text + "\n[edited]\nby = 'hand'\n",
                    _ => text.replacen('{', "{\"edited\": {\"by\": \"hand\"},", 1),
                },
            );
        }
        if seed % 2 == 0 {
            sandbox.run(&EVERY_HOST).ok();
        }
        sandbox.run(&["uninstall"]).ok();
        for ((path, original), text) in FILES.iter().zip(&originals).zip(texts(&sandbox)) {
            let mut expected = values(path, original.as_deref());
            expected["edited"] = json!({"by": "hand"});
            assert_eq!(values(path, text.as_deref()), expected, "seed {seed}: {original:?}\n{text:?}");
            assert_eq!(comments(text.as_deref()), comments(original.as_deref()), "seed {seed}: {text:?}");
        }
    }
}
