//! Follows `docs/tutorial.md` as its reader does. Each block is one step, and the prose before it says which.

use std::path::Path;
use std::process::Command;

use super::page::{Block, Page, marked, without_timing};
use crate::console::browser::Browser;
use crate::support::served::Served;
use crate::support::{Output, Project};

struct Reader {
    /// The last is the one that the reader is in.
    folders: Vec<Project>,
    console: Option<(Served, Browser)>,
}

impl Reader {
    fn follow(&mut self, block: &Block) {
        if block.lead.contains("Stop `serve`") {
            let (mut served, browser) = self.console.take().unwrap();
            assert_eq!(browser.faults(), "");
            assert_eq!(served.terminate(), Some(0));
        }
        if block.lead.contains("empty folder") {
            self.folders.push(Project::empty());
        }
        match &*block.language {
            // The test of the .deb runs these, where they can't change this machine.
            "sh" if block.text.lines().all(|line| line.starts_with("sudo ")) => {}
            "sh" => drop(self.shell(&block.text)),
            "console" => self.converse(&block.text),
            "sql" if block.lead.contains("paste the query") => self.save_query(block),
            "text" => {
                self.click_through(&block.lead);
                self.browser().sees("main", &block.text.split_whitespace().collect::<Vec<_>>().join(" "));
            }
            _ => self.save_file(block),
        }
    }

    fn folder(&self) -> &Project {
        self.folders.last().expect("the page names a folder first")
    }

    fn browser(&self) -> &Browser {
        &self.console.as_ref().expect("the page starts serve first").1
    }

    /// Gives what a terminal would show. The reader's own database, the DSN `erp`, is the shop through an ODBC driver.
    fn shell(&self, script: &str) -> String {
        let first = &self.folders[0];
        first.write("odbc.ini", format!("[erp]\nDriver=SQLite3\nDatabase={}\n", first.path("shop.db").display()));
        let programs = Path::new(env!("CARGO_BIN_EXE_mirrorpond")).parent().unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("exec 2>&1\n{script}")]).current_dir(self.folder().dir());
        shell.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
        Output::from(shell.env("ODBCINI", first.path("odbc.ini")).output().unwrap()).exits(0).stdout
    }

    fn converse(&mut self, transcript: &str) {
        for exchange in format!("\n{}", transcript.trim_end()).split("\n$ ").skip(1) {
            let (command, printed) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let said = if command == "mirrorpond serve" { self.serve() } else { self.shell(command) };
            let agrees = |(said, printed): (&str, &str)| match printed.strip_suffix('…') {
                Some(start) => said.starts_with(start),
                None => without_timing(said) == without_timing(printed),
            };
            assert!(
                said.lines().count() == printed.lines().count() && said.lines().zip(printed.lines()).all(agrees),
                "$ {command}\n{said}\nbut the page has:\n{printed}"
            );
        }
    }

    /// Takes free ports, opens the printed link, and gives the greeting as it is with the usual ports.
    fn serve(&mut self) -> String {
        let (served, browser) = (Served::start(self.folder()), Browser::start());
        let log = served.log();
        let greeting: Vec<&str> =
            log.lines().filter(|line| line.contains("  ") && line.starts_with(char::is_alphabetic)).collect();
        browser.open(greeting[0].split(' ').next_back().unwrap());
        browser.sees("main", "Live rows");
        let usual = greeting.join("\n").replace(&served.http, "http://127.0.0.1:7420");
        let usual = usual.replace(&served.postgres, "127.0.0.1:7432");
        self.console = Some((served, browser));
        usual
    }

    fn save_file(&self, block: &Block) {
        let name = last_name(block);
        let before = if block.lead.contains("to the end of") {
            std::fs::read_to_string(self.folder().path(name)).unwrap()
        } else {
            String::new()
        };
        self.folder().write(name, before + &block.text);
    }

    fn click_through(&self, prose: &str) {
        marked(prose, "**").for_each(|label| self.browser().click(label));
    }

    fn save_query(&self, block: &Block) {
        let (before, after) = block.lead.split_once("paste the query").unwrap();
        self.click_through(before);
        self.browser().sees("h1", "SQL");
        self.browser().fill("SQL", block.text.trim_end());
        self.click_through(after);
        self.browser().fill("Name", last_name(block));
        self.browser().submit("Save");
        self.browser().sees("h1", last_name(block));
    }
}

fn last_name(block: &Block) -> &str {
    let name = marked(&block.lead, "`").last().filter(|_| block.lead.trim_end().ends_with("`:"));
    name.unwrap_or_else(|| panic!("nothing says what to do with:\n{}", block.text))
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn the_tutorial_works_as_printed() {
    let mut reader = Reader { folders: Vec::new(), console: None };
    for block in &Page::read("docs/tutorial.md").blocks {
        reader.follow(block);
    }
    let [shop, own] = &reader.folders[..] else { panic!("the page makes two projects") };
    assert_eq!(shop.row("SELECT count(*) FROM orders__all WHERE _deleted_at IS NOT NULL"), "2");
    assert_eq!(own.row("SELECT count(*), sum(total) FROM orders"), "1000,13003.00");
}
