//! Named places where a test can end or suspend the process.

/// In a build with the feature `failpoints`, dies as under `kill -9` if `MIRRORPOND_FAILPOINT` is `name`. If that is
/// `stop-` and `name`, it stops there once, until it gets `SIGCONT`.
pub fn reach(name: &str) {
    let Some(chosen) = cfg!(feature = "failpoints").then(|| std::env::var("MIRRORPOND_FAILPOINT").ok()).flatten()
    else {
        return;
    };
    if chosen == name {
        #[cfg(unix)]
        let _ = signal_hook::low_level::raise(libc::SIGKILL);
        std::process::abort();
    }
    #[cfg(unix)]
    if chosen.strip_prefix("stop-") == Some(name) {
        static STOP: std::sync::Once = std::sync::Once::new();
        STOP.call_once(|| drop(signal_hook::low_level::raise(libc::SIGSTOP)));
    }
}
