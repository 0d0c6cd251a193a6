//! Tests of the built binary, a module for each topic.

mod architecture;
mod changes;
mod check;
mod clients;
mod config;
mod conformance;
mod console;
mod cross_check;
mod deletes;
mod demo;
mod endpoint;
mod files;
mod history;
mod http;
mod lakes;
mod loads;
mod manual;
mod mirrors;
mod models;
mod onboarding;
#[cfg(all(target_os = "linux", not(feature = "bundled")))]
mod packages;
mod privacy;
mod resilience;
mod serving;
mod sources;
mod sqlserver;
mod support;
#[cfg(unix)]
mod together;
mod upgrades;
mod users;
mod windows;
