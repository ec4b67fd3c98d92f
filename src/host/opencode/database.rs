//! OpenCode's SQLite database, which is only ever read.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use rusqlite::{Connection, OpenFlags};

use crate::host::setup::layers::path_in;
use crate::host::transcript::database::Database;
use crate::host::transcript::files::FileFacts;

/// A reader waits only while another process recovers or closes the database.
const PATIENCE: Duration = Duration::from_millis(500);

/// Each message of a session with its parts, much as `opencode export` lists them.
const MESSAGES: &str = r#"
    SELECT '{"id":' || json_quote(id) || ',"info":' || data || ',"parts":['
        || coalesce((SELECT group_concat(data, ',' ORDER BY id) FROM part WHERE message_id = message.id), '') || ']}'
    FROM message WHERE session_id = ?1"#;

const HEADER: &str = "
    SELECT json_object(
        'info', json_object('id', id, 'parentID', parent_id, 'directory', directory, 'revert', json(revert)),
        'messages', json_array())
    FROM session WHERE id = ?1";

const ROOT: &str = "
    WITH RECURSIVE line(id, parent_id) AS (
        SELECT id, parent_id FROM session WHERE id = ?1
        UNION SELECT session.id, session.parent_id FROM session JOIN line ON session.id = line.parent_id)
    SELECT id FROM line WHERE parent_id IS NULL";

const FACTS: &str = "
    SELECT (SELECT coalesce(sum(octet_length(data)), 0) FROM part WHERE session_id = ?1), time_updated
    FROM session WHERE id = ?1";

pub(super) struct Sqlite;

impl Database for Sqlite {
    /// Each channel of releases has its own.
    fn files(&self) -> Vec<PathBuf> {
        let data = path_in("XDG_DATA_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/share")));
        let Some(folder) = data.map(|data| data.join("opencode")) else { return Vec::new() };
        let mut files: Vec<_> =
            folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
        files.extend(path_in("OPENCODE_DB").map(|path| folder.join(path)));
        files.retain(|path| path.extension() == Some("db".as_ref()) && path.is_file());
        files.sort();
        files.dedup();
        files
    }

    fn sessions(&self, file: &Path) -> Result<Vec<String>> {
        texts(&open(file)?, "SELECT id FROM session ORDER BY time_created", [])
    }

    fn facts(&self, file: &Path, session: &str) -> Result<FileFacts> {
        let (bytes, millis): (i64, i64) =
            open(file)?.query_row(FACTS, [session], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let modified = SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(millis.unsigned_abs()));
        Ok(FileFacts { bytes: bytes.unsigned_abs(), modified })
    }

    fn lines(&self, file: &Path, session: &str) -> Result<Vec<u8>> {
        let connection = open(file)?;
        let mut lines = texts(&connection, HEADER, [session])?;
        lines.extend(texts(&connection, &format!("{MESSAGES} ORDER BY time_created, id"), [session])?);
        Ok((lines.join("\n") + "\n").into_bytes())
    }
}

pub(super) struct LiveSession {
    connection: Connection,
    file: PathBuf,
    /// The session itself, or the one that it is a subagent of.
    pub root: String,
}

pub(super) fn find(session: &str) -> Option<LiveSession> {
    Sqlite.files().into_iter().find_map(|file| {
        let connection = open(&file).ok()?;
        let root = texts(&connection, ROOT, [session]).ok()?.pop()?;
        Some(LiveSession { connection, file, root })
    })
}

impl LiveSession {
    pub fn transcript(&self) -> PathBuf {
        self.file.join(&self.root)
    }

    /// Empty if there is none.
    pub fn last_message(&self) -> Result<String> {
        let query = format!("{MESSAGES} ORDER BY time_created DESC, id DESC LIMIT 1");
        Ok(texts(&self.connection, &query, [&self.root])?.concat())
    }
}

pub(super) fn subagents(file: &Path, session: &str) -> Result<Vec<String>> {
    texts(&open(file)?, "SELECT id FROM session WHERE parent_id = ?1 ORDER BY id", [session])
}

fn open(file: &Path) -> Result<Connection> {
    let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(PATIENCE)?;
    Ok(connection)
}

fn texts(connection: &Connection, query: &str, arguments: impl rusqlite::Params) -> Result<Vec<String>> {
    let mut statement = connection.prepare(query)?;
    Ok(statement.query_map(arguments, |row| row.get(0))?.collect::<Result<_, _>>()?)
}
