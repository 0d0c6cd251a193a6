//! `mirrorpond init`

mod files;
mod mirror;
mod secrets;
mod survey;
mod text;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::invocation::{Exit, Invocation};
use crate::cli::output;
use crate::config::environment::Environment;
use crate::config::{self, connection};
use crate::model::{Cancel, Error, Result, words};
use crate::source::{Sources, Suggestion};
use survey::Survey;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true))]
pub struct Args {
    /// An ODBC connection string. Its password is moved to .env; to keep it off the command line too, write
    /// 'PWD=${NAME}' and set NAME in the environment or in .env
    #[arg(long, value_name = "STRING", group = "source")]
    odbc: Option<String>,
    /// A SQLite file
    #[arg(long, value_name = "FILE", group = "source")]
    sqlite: Option<PathBuf>,
    /// A folder of CSV files, workbooks, Parquet or JSON Lines
    #[arg(long, value_name = "DIR", group = "source", conflicts_with_all = ["tables", "mirror"])]
    files: Option<PathBuf>,
    /// The tables and views to mirror, such as 'order*' or 'sales.*' [default: every table]
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    tables: Vec<String>,
    /// Write one mirror, which finds new tables by itself, in place of a flow for each table
    #[arg(long)]
    mirror: bool,
}

pub fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let path = &invocation.config;
    if path.symlink_metadata().is_ok() {
        return Err(Error::usage(format!("{} already exists, and init never overwrites it", path.display()))
            .hint("write another file with --config FILE, and copy from it what you need"));
    }
    if let Some(folder) = &args.files {
        return files::run(folder, invocation);
    }
    let mut environment = Environment::beside(path);
    let (name, keys, new_secrets) = match (&args.sqlite, &args.odbc) {
        (Some(file), _) => {
            let name = source_name(&file.to_string_lossy());
            (name, vec![("sqlite", text::literal(&seen_from(path, file)?))], String::new())
        }
        (None, odbc) => {
            let odbc = odbc.as_deref().unwrap_or_default();
            let attributes = connection::attributes(odbc);
            let database = attributes.iter().find(|attribute| attribute.is_any(&["dsn", "database", "db", "dbname"]));
            let name = source_name(database.map_or("", |database| &database.value));
            let moved = secrets::extract(odbc, &name, &mut environment)?;
            (name, moved.keys, moved.lines)
        }
    };
    let head = text::head(&name, &keys);
    // The catalog is read through the very settings that are written, so they are known to work.
    let settings = config::parse(&head, path, &environment).map_err(|error| as_flag_error(error, &name))?;
    let survey = Sources::default()
        .catalog(&settings.sources[&name], &Cancel::default())
        .and_then(|mut catalog| survey::survey(&mut catalog, &args.tables))
        .map_err(|error| Error { message: settings.redactor.redact(&error.message), ..error })?;
    let mirror = args.mirror.then(|| mirror::name(&name, &survey));
    let config =
        head + &if args.mirror { mirror::body(&name, &args.tables, &survey) } else { text::body(&name, &survey) };
    config::parse(&config, path, &environment)?;

    create(path, &config, || secrets::store(&environment.file, &new_secrets))?;

    for (table, error) in &survey.skipped {
        output::note(format_args!("warning: {table} is left out: {}", settings.redactor.redact(&error.message)));
    }
    let (path, env_file) =
        (path.to_string_lossy(), (!new_secrets.is_empty()).then(|| environment.file.to_string_lossy()));
    let flows: Vec<&str> = survey.flows.iter().filter(|_| !args.mirror).map(|flow| flow.name.as_str()).collect();
    let result = serde_json::json!({ "config": path, "env_file": env_file, "flows": flows, "mirror": mirror });
    invocation.show(&result, |_| print(&survey, mirror.as_deref(), &path, env_file.as_deref()))
}

/// `first` runs once the config's folder is there.
fn create(path: &Path, config: &str, first: impl FnOnce() -> Result<()>) -> Result<()> {
    let unwritable = |error| Error::failed(format!("cannot write {}: {error}", path.display()));
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(unwritable)?;
    first()?;
    let mut file = OpenOptions::new().write(true).create_new(true).open(path).map_err(unwritable)?;
    file.write_all(config.as_bytes()).inspect_err(|_| drop(fs::remove_file(path))).map_err(unwritable)
}

/// A plain name after the database's, which may be a file's path.
fn source_name(database: &str) -> String {
    let stem = Path::new(database).file_stem().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let usable = name.starts_with(|c: char| c.is_ascii_alphabetic()) && name != "warehouse";
    if usable { name } else { "db".to_owned() }
}

fn seen_from(config: &Path, file: &Path) -> Result<String> {
    let unusable = |cause: &str| Error::usage(format!("--sqlite: {} {cause}", file.display()));
    let absolute = std::path::absolute(file).ok().filter(|file| file.is_file());
    let absolute = absolute.ok_or_else(|| unusable("is not a file").hint("give the path of a SQLite database"))?;
    relative_to(config, &absolute).ok_or_else(|| unusable("has a name that is not Unicode").hint("rename it"))
}

/// A path for a config at `config`, whose relative paths start at its own folder. `None` if it is not Unicode.
fn relative_to(config: &Path, absolute: &Path) -> Option<String> {
    let folder = std::path::absolute(config.with_file_name(".")).unwrap_or_default();
    let path = absolute.strip_prefix(folder).unwrap_or(absolute).to_str()?;
    Some(if path.is_empty() { "." } else { path }.to_owned())
}

/// Takes out the place in a config that was never written.
fn as_flag_error(error: Error, source: &str) -> Error {
    match error.message.split_once(&format!("sources.{source}.")) {
        Some((_, cause)) => Error { message: cause.to_owned(), ..error },
        None => error,
    }
}

fn print(survey: &Survey, mirror: Option<&str>, path: &str, env_file: Option<&str>) {
    let count = |test: fn(&Suggestion) -> bool| survey.flows.iter().filter(|flow| test(&flow.suggestion)).count();
    let (incremental, keyless) = (count(|flow| flow.cursor.is_some()), count(|flow| flow.key.is_empty()));
    let diffs = match count(|flow| flow.diffs) {
        0 => String::new(),
        diffs => format!("{diffs} diff, "),
    };
    let all = survey.flows.len() as u64;
    let flows =
        mirror.map_or(words::count(all, "flow"), |name| format!("the mirror {name} of {}", words::count(all, "table")));
    output::line(format_args!("Wrote {path} with {flows}: {incremental} incremental, {diffs}{keyless} without a key."));
    let flagged: Vec<&str> = survey.flows.iter().filter(|flow| flow.flag.is_some()).map(|flow| &*flow.name).collect();
    if !flagged.is_empty() {
        let tables = words::sample(&flagged, 5);
        output::line(format_args!(
            "Rows that are flagged as deleted will leave the views, by `deleted_when`: {tables}"
        ));
    }
    if let Some(file) = env_file {
        output::line(format_args!("The password is in {file}. Keep that file out of version control."));
    }
    next_step(path);
}

fn next_step(path: &str) {
    let flag = if path == "mirrorpond.yaml" { String::new() } else { format!(" --config {}", words::shell_word(path)) };
    output::line(format_args!("Next: mirrorpond run{flag}"));
}
