//! Waiting for the lake on several threads.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::ScopedJoinHandle;

/// Most of a table's time is spent waiting for answers.
const TABLES_AT_ONCE: usize = 4;

/// The results are in the order of `items`.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || -> Vec<(usize, R)> {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        places.map_while(|at| Some((at, work(items.get(at)?)))).collect()
    };
    let mut results: Vec<(usize, R)> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..TABLES_AT_ONCE).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(joined).collect()
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// While `make` lasts, `take` gets a head start on what it makes, until it first gives `None`.
pub fn with_head_start<T: Send, R, Taken: Send>(
    make: impl FnOnce(&Sender<T>) -> R,
    take: impl FnMut(T) -> Option<Taken> + Send,
) -> (R, Vec<Taken>) {
    let ((sender, made), is_over) = (mpsc::channel(), &AtomicBool::new(false));
    std::thread::scope(|scope| {
        let taker = scope
            .spawn(move || made.into_iter().take_while(|_| !is_over.load(Ordering::Relaxed)).map_while(take).collect());
        let result = make(&sender);
        is_over.store(true, Ordering::Relaxed);
        drop(sender);
        (result, joined(taker))
    })
}

fn joined<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
