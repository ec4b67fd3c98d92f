//! Keeps `docs/reference.md` equal to what the command line and the settings say of themselves.

use std::fmt::Write;

use clap::{Arg, Command, CommandFactory};

use crate::base::config::Config;

const INTRODUCTION: &str = "# Reference

Generated from the program. Commands act on the project of the current directory. They exit 0, or 1 with one
line on stderr. With `--json` they print one JSON document, an array for a list.

## Environment

| Variable | Effect |
|---|---|
| `AFTERWIT_HOME` | The folder for the data and for `config.toml`, in place of the platform's. |
| `AFTERWIT_DISABLE` | `1` turns [capture](projects.md#turning-capture-off) off: the hooks do nothing, and the agent's tools and `import` store nothing. |
| `NO_COLOR` | Plain output, as for a pipe. |

## Settings

`config.toml` is in `$AFTERWIT_HOME` if that is set, else in the platform's folder for settings:
`~/.config/afterwit` on Linux. The file is optional, and so is each setting. While one is wrong, commands
name its line and stop, and nothing is captured or deleted.

```toml
[scoring]
mode = \"ask\"

[capture]
exclude = [\"~/clients/**\"]
```

| Setting | Default | Effect |
|---|---|---|
";

/// Each field's meaning is its doc comment.
fn settings(page: &mut String) {
    let source: Vec<&str> = include_str!("../base/config.rs").lines().map(str::trim).collect();
    for (section, fields) in serde_json::to_value(Config::default()).unwrap().as_object().unwrap() {
        for (name, default) in fields.as_object().unwrap() {
            let above =
                &source[..source.iter().position(|line| line.starts_with(&format!("pub {name}:"))).unwrap()];
            let start = above.iter().rposition(|line| line.starts_with("pub ")).unwrap();
            let meaning: Vec<&str> =
                above[start..].iter().filter_map(|line| line.strip_prefix("/// ")).collect();
            writeln!(page, "| `{section}.{name}` | `{default}` | {} |", meaning.join(" ")).unwrap();
        }
    }
}

fn commands(page: &mut String, parent: &Command, prefix: &str) {
    for command in
        parent.get_subcommands().filter(|command| !command.is_hide_set() && command.get_name() != "help")
    {
        let name = format!("{prefix}{}", command.get_name());
        let about = command.get_long_about().or(command.get_about()).unwrap().to_string();
        writeln!(page, "\n### {name}\n\n{}", about.replacen("\n\n", ". ", 1)).unwrap();
        let rows: String = command.get_arguments().filter(|arg| arg.get_id() != "help").map(row).collect();
        if !rows.is_empty() {
            write!(page, "\n| Argument | Meaning |\n|---|---|\n{rows}").unwrap();
        }
        commands(page, command, &format!("{name} "));
    }
}

fn row(arg: &Arg) -> String {
    let mut meaning = arg.get_help().unwrap().to_string();
    if arg.get_action().takes_values() {
        let choices: Vec<String> =
            arg.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        meaning.extend((!choices.is_empty()).then(|| format!(": {}", choices.join(", "))));
        meaning.extend(
            arg.get_default_values().first().map(|default| format!(" [default: {}]", default.display())),
        );
    }
    format!("| `{arg}` | {meaning} |\n")
}

#[test]
fn the_reference_is_current() {
    let (mut page, mut root) = (INTRODUCTION.to_owned(), super::Cli::command());
    root.build();
    settings(&mut page);
    page.push_str("\n## Commands\n");
    commands(&mut page, &root, "");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
    if std::env::var_os("AFTERWIT_BLESS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "run the tests with AFTERWIT_BLESS=1 to regenerate {path}"
    );
}
