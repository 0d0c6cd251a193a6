//! The command line.

mod backend;
mod commands;
mod invocation;
mod logging;
mod output;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::model::Result;
use commands::*;
use invocation::{Exit, Invocation};

/// Mirrors tables from ODBC sources into a DuckDB warehouse and keeps them true, deletes included.
#[derive(Parser)]
#[command(name = "mirrorpond", version)]
struct Cli {
    #[command(flatten)]
    invocation: Invocation,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make a sample shop and watch a deleted order leave the totals
    Demo(demo::Args),
    /// Write a config from a database's catalog
    Init(init::Args),
    /// Validate the config, connect, and warn of what will go wrong
    Check,
    /// Load flows
    Run(run::Args),
    /// Soft-delete the rows whose keys are gone from the source
    Sweep(sweep::Args),
    /// Compare source and warehouse row by row
    Verify(verify::Args),
    /// Run the checks: queries that should return no rows
    Test(test::Args),
    /// Restore the rows that a run soft-deleted
    Undo(undo::Args),
    /// Remove soft-deleted rows for good
    Purge(purge::Args),
    /// Run read-only SQL on the warehouse, or open a shell
    Query(query::Args),
    /// Show health, freshness, row counts, schedules and probes
    Status(status::Args),
    /// Show the run log, newest first
    Runs(runs::Args),
    /// List, add, remove, pause and resume schedules
    Schedule(schedule::Args),
    /// Try a schedule's change probe
    Probe(probe::Args),
    /// Run the schedules, the web console and the PostgreSQL endpoint
    Serve,
    /// Install or remove the service that runs `serve` whenever the machine starts
    Service(service::Args),
    /// Write the live rows as Parquet files or one DuckDB file
    Export(export::Args),
    /// Bring the Delta Lake tables of `lakes` level with the views
    Publish(publish::Args),
    /// Save both stores to one file
    Backup(backup::Args),
    /// Bring back the stores from a backup
    Restore(restore::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    #[command(hide = true)]
    Manual(manual::Args),
    #[command(hide = true)]
    Worker,
}

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let Cli { invocation, command } = Cli::parse();
    if matches!(command, Command::Worker) {
        return crate::source::run_worker();
    }
    let serves = matches!(command, Command::Serve) || matches!(&command, Command::Service(args) if args.serves());
    let result = logging::start(invocation.verbose, serves)
        .and_then(|()| dispatch(command, &invocation))
        .and_then(|exit| output::check().map(|()| exit));
    ExitCode::from(Exit::of(result) as u8)
}

fn dispatch(command: Command, invocation: &Invocation) -> Result<Exit> {
    match command {
        Command::Worker => unreachable!("a worker has its own entry point"),
        Command::Demo(args) => demo::run(args, invocation),
        Command::Init(args) => init::run(args, invocation),
        Command::Check => check::run(invocation),
        Command::Run(args) => run::run(args, invocation),
        Command::Sweep(args) => sweep::run(args, invocation),
        Command::Verify(args) => verify::run(args, invocation),
        Command::Test(args) => test::run(args, invocation),
        Command::Undo(args) => undo::run(args, invocation),
        Command::Purge(args) => purge::run(args, invocation),
        Command::Query(args) => query::run(args, invocation),
        Command::Status(args) => status::run(args, invocation),
        Command::Runs(args) => runs::run(args, invocation),
        Command::Schedule(args) => schedule::run(args, invocation),
        Command::Probe(args) => probe::run(args, invocation),
        Command::Serve => serve::run(invocation),
        Command::Service(args) => service::run(args, invocation),
        Command::Export(args) => export::run(args, invocation),
        Command::Publish(args) => publish::run(args, invocation),
        Command::Backup(args) => backup::run(args, invocation),
        Command::Restore(args) => restore::run(args, invocation),
        Command::Completions(args) => completions::run(args, &Cli::command()),
        Command::Manual(args) => manual::run(args, Cli::command()),
    }
}
